"""How the larger bots are compiled."""

from numba import njit

# They allocate nothing and never divide by zero, so reference counts and division checks are dropped.
jit = njit(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)
