import numpy as np
import pytest

from oceancarbon.errors import InputError
from oceancarbon.readers.grids import open_field
from oceancarbon.readers.regrid import Grid, Regridder


def read(tmp_path, content, encoding="utf-8", **options):
    path = tmp_path / "index.csv"
    path.write_bytes(content.encode(encoding))
    with open_field(path, "oni", **options) as field:
        regrid = Regridder(field.lat, field.lon, Grid(10))
        return field.months.astype(str).tolist(), np.array([regrid(each) for each in field.maps()])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("time,oni\n2015-11-01,2.57\n2015-12-01,-0.64\n2016-01-01,\n", {}),
        ("Date,ONI\r\n2016-01-15,-99.9\r\n2015-12-15,-0.64\r\n2015-11-15,2.57\r\n", {"encoding": "utf-16"}),
        ("year;month;ONI [K]\n2015;11;2,57\n2015;12;-0,64\n2016;1;-9999\n", {"encoding": "utf-8-sig"}),
        (
            " YR MON TOTAL ANOM\n2015 11 29.42 2.57\n2015 12 26.2 -0.64\n2016 1 -99.99 -99.99\n",
            {"variable": "ANOM"},
        ),
        ("date,oni\n01/11/2015,2.57\n01/12/2015,-0.64\n01/01/2016,\n", {"date_order": "dmy"}),
    ],
)
def test_an_index_has_its_value_in_every_cell(tmp_path, content, options):
    months, maps = read(tmp_path, content, **options)
    assert months == ["2015-11", "2015-12", "2016-01"]
    np.testing.assert_allclose(
        maps, np.broadcast_to(np.c_[[2.57, -0.64, np.nan]][:, None], (3, 18, 36)), rtol=1e-6
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("time,nino\n2015-11-01,2.5\n", "set `variable` to one of time, nino"),
        ("2015 2016\n2015 0.5 0.6\n2016 0.1\n", "2015 has fewer than 12 values"),
        ("year,oni\n2015,2.5\n", "no dates"),
        ("time,oni\n2015-11-01,2.5\n2015-11-02,2.6\n", "several rows in one month"),
        ("time,oni\n2015-11-01,2.5\n2015-12-01,strong\n", "strong"),
    ],
)
def test_a_table_that_is_no_monthly_index_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=f"index.csv.*{message}"):
        read(tmp_path, content)
