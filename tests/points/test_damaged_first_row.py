import pytest

from kcsearch import InputError, read_points


@pytest.mark.parametrize("text", ["x,y\n,0\n6,0\n3,5\n", ",0\n6.25,0\n3,5.5\n"])
def test_a_missing_first_value_is_not_taken_for_a_header_from_pandas(text, tmp_path):
    (path := tmp_path / "points.csv").write_text(text)
    with pytest.raises(InputError, match="missing"):
        read_points(path)
