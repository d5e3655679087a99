# The columns of `Frames.values`.
cpdef enum:
    F0, CONFIDENCE, POWER, KIND

# The kinds of frame. Those over 0 are measured, and those under 0 are sound that was left out.
cpdef enum:
    SILENCE = 0
    SPEECH = 1
    DOUBTED = 2  # Speech that may be another talker's.
    OTHER = -1  # Another talker, a cue or a noise.
    HUM = -2  # A background that has a pitch.
