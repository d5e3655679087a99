import numpy as np
import pytest

from fastvoice.audio.channels import ChannelPicker

RATE = 4000


def picked(*seconds_and_gains):
    """Run a picker over stretches of one tone, each with a gain for every channel."""
    gains = np.vstack([np.tile(each, (round(s * RATE), 1)) for s, each in seconds_and_gains])
    samples = (gains * np.sin(np.arange(len(gains)))[:, None]).astype(np.float32)
    picker = ChannelPicker(RATE, samples.shape[1])
    given = np.concatenate([*map(picker.push, np.array_split(samples, 7)), picker.finish()])
    np.testing.assert_array_equal(given, samples[:, picker.channel - 1])
    return picker


@pytest.mark.parametrize(("seconds", "channel"), [(9.5, 2), (10, 1)])
def test_the_first_ten_seconds_decide(seconds, channel):
    assert picked((seconds, (1, 0.5)), (3, (1, 20))).channel == channel


def test_channels_are_compared_every_quarter_second():
    assert not picked((10, (1, 0)), (0.2, (0, 2)), (0.05, (3, 0))).flags


@pytest.mark.parametrize(
    ("gains", "seconds", "active"),
    [((1, 2.1), 1, True), ((1, 1.9), 1, False), ((0, 0.92), 0.25, True), ((0, 0.86), 0.25, False)],
)
def test_another_channel_is_active_if_it_leads_by_6_db_with_2_percent_of_the_energy(
    gains, seconds, active
):
    assert bool(picked((10, (1, 0)), (seconds, gains)).flags) == active
