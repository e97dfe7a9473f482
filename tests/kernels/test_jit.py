from kcsearch.kernels.jit import fast, jit


def test_a_strict_kernel_stays_strict_when_a_fast_one_calls_it_first():
    @jit
    def rounding_error(a, b):
        return (a + b) - a - b

    @fast
    def caller(a, b):
        return rounding_error(a, b)

    caller(1e17, 1.0)
    assert rounding_error(1e17, 1.0) == -1.0
