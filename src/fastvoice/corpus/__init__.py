"""Many recordings to one table, in one direction.

`inputs` lists recordings, `tasks` hands them to the workers of `work`, and `run` writes their rows.
"""
