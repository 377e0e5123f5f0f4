"""Tables as people, Windows and spreadsheets save or type them."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

import oceancarbon as oc
from oceancarbon.readers import delimited

CLEAN = """\
id,time,lat,lon,depth,temperature,salinity,note
007,2015-03-04,22.75,-158.0,5.5,24.512,35.101,Zoë
008,2015-03-24,-50.1,144.9,1250.5,4.021,34.472,cold
"""
HEADER, ROWS = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";")
EXPECTED = pd.DataFrame(
    {
        "time": np.array(["2015-03-04", "2015-03-24"], "datetime64[us]"),
        "lat": [22.75, -50.1],
        "lon": [-158.0, 144.9],
        "depth": [5.5, 1250.5],
        "temperature": [24.512, 4.021],
        "salinity": [35.101, 34.472],
    }
)


def dated(first, second):
    return CLEAN.replace("2015-03-04", first).replace("2015-03-24", second)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return oc.read_table(path, **options)

    return read


SAME = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows encoding": CLEAN.encode("cp1252"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": "sep=;\n" + SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1250", "1.250"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1250", "1\xa0250"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "quotes after spaces": "\n".join('"' + row.replace(",", '", "') + '"' for row in CLEAN.splitlines()),
    "title": "Temperature, salinity and more\nLatitude,22\n\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "empty rows": f"{HEADER}\n,,,,,,,\n" + ROWS.replace("\n", "\n  \n") + ",,,,,,,\n",
    "separator after rows": f"{HEADER}\n" + ROWS.replace("\n", ",\n"),
    "row of units": f"{HEADER}\n,UTC,°N,°E,[m],degC,1,\n{ROWS}",
    "row of dashes": f"{HEADER}\n,,-,-,-,-,-,\n{ROWS}",
    "other headings": f'id, Date ,LATITUDE,Long.,depth_m,"Temp\n(°C)",Sal [PSU],note\n{ROWS}',
    "typographic minus": CLEAN.replace(",-", ",−"),
    "hemispheres": CLEAN.replace("22.75", "22°45'N").replace("-158.0", "158W").replace("-50.1", "50 6 S"),
    "longitude to 360": CLEAN.replace("-158.0", "202"),
    "day first": dated("04/03/2015", "24/03/2015"),
    "month first": dated("3/4/2015", "3/24/2015"),
    "dotted dates": dated("4.3.2015", "24.3.2015"),
    "month names": dated("4-Mar-15", "24 March 2015"),
    "year first": dated("2015/3/4", "2015/03/24"),
    "digits only": dated("20150304", "20150324"),
    "weekdays": dated("Wed 04/03/2015", "Tuesday 24/03/2015"),
    "offsets from UTC": dated("2015-03-04 02:00 UTC+2", "23 Mar 2015 14:00 GMT-10"),
    "time zones": dated("2015-03-04T02:00+02:00", "2015-03-24T00:00:00Z"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_saved_variant_gives_the_clean_files_result(read, content):
    table = read(content)
    pd.testing.assert_frame_equal(table[list(EXPECTED)], EXPECTED)
    assert table["id"].tolist() == ["007", "008"]
    assert table["note"].tolist() == ["Zoë", "cold"]


REFUSED = {
    "--date-order": dated("04/03/2015", "05/03/2015"),
    "order of day, month and year": dated("15/03/04", "15/03/24"),
    "days since 1899-12-30": dated("42067", "42087"),
    "'2015-13-04' in data row 1, which is not a date": dated("2015-13-04", "2015-03-24"),
    "'14:30' in data row 2, which is not a date": dated("2015-03-04", "14:30"),
    "--decimal": "lat;lon;depth\n10;20;1,250\n",
    "'<5' in data row 1, which is not a number": CLEAN.replace("5.5", "<5"),
    "7 cells where the header has 8": CLEAN.replace(",4.021", ""),
    "temperature lies within -5 to 45": CLEAN.replace("24.512", "297.6").replace("4.021", "277.2"),
    "lat lies within -90 to 90": "lat,lon\n10,20\n11,21\n144.9,50\n",
    "ml/l, mg/l or umol/kg": "lat,lon,oxygen\n10,20,4.7\n",
    "salinity is given in 'g/kg'": "lat,lon,salinity [g/kg]\n10,20,35.2\n",
    "sign is in doubt": "lat,lon [°W]\n10,-158\n",
    "could be temperature": "lat,temp,temp\n10,20,21\n",
    "delete that row": CLEAN + "Total,,,,1256,,,\n",
    "'Mean' sums up": CLEAN + "Mean,,,,628,,,\nn,,,,2,,,\n",
    "takes in the rows below": CLEAN.replace("Zoë", '"Zoë'),
    "'14:30 UTC 03/04/2015' in data row 2": dated("2015-03-04", "14:30 UTC 03/04/2015"),
    "may count west as positive.*degrees_west": "lat,lon\n" + "31.67,64.17\n" * 3,
    "contradicts 'N/S'": "lat,N/S,lon\n-22,N,5\n",
    "'lon' needs E or W": "lat,lon,EW\n22,5,W\n22,5,\n",
    "may be in ml/l": "lat,oxygen\n" + "10,4.7\n" * 60 + "10,99.9\n10,47\n",
    "the point in 1.250 may mark thousands": "lat;depth\n22,5;1.250\n22.5;5\n",
    "may be in degF or degC": "lat,temp\n1,41\n2,44\n3,37\n",
    "no rows": HEADER,
    "no header": ROWS,
    "is empty": "",
    "cannot be read": gzip.compress(CLEAN.encode())[:-20],
    "line is longer": "x" * 200_000,
    "damaged Parquet": b"PAR1 and no more",
}


@pytest.mark.parametrize(("message", "content"), REFUSED.items(), ids=REFUSED)
def test_an_ambiguous_or_broken_file_is_refused_with_the_cause(read, message, content):
    with pytest.raises(oc.InputError, match=rf"table\.csv: .*{message}"):
        read(content)


def test_options_settle_what_is_ambiguous(read):
    table = read(
        "Tag;Breite;W;depth\n04/03/2015;10;158;1,250\n",
        columns={"time": "tag", "lat": "Breite", "lon": "W"},
        units={"lon": "degrees_west"},
        date_order="dmy",
        decimal="comma",
    )
    assert table.iloc[0].tolist() == [pd.Timestamp("2015-03-04"), 10, -158, 1.25]
    serial = read(dated("42067", "42087"), units={"time": "days since 1899-12-30"})
    assert serial["time"].equals(EXPECTED["time"])


@pytest.mark.parametrize(
    "content",
    [
        "date,time,lat\n2015-03-04,14:30,1\n",
        "date,time,lat\n20150304,1430,1\n",
        "Date (dd/mm/yyyy),Time,lat\n04/03/2015,2:30 PM,1\n",
        "time,lat\n3/4/2015 2:30 PM,1\n3/14/2015 2:30 PM,1\n",
        "year,doy,clock,lat\n2015,63,14:30,1\n",
        "yyyy,mm,dd,hh,mm,lat\n2015,3,4,14,30,1\n",
        "year,month,day,hour,minute,lat\n2015.0,3,4,14,30,1\n",
    ],
)
def test_a_time_in_several_columns_is_joined(read, content):
    assert read(content)["time"][0] == pd.Timestamp("2015-03-04 14:30")


def test_a_clock_may_give_whole_hours_and_a_year_two_digits(read):
    table = read("date,time,lat\n4-Mar-72,14,1\n04MAR15,7,1\n")
    assert table["time"].tolist() == [pd.Timestamp("1972-03-04 14:00"), pd.Timestamp("2015-03-04 07:00")]


@pytest.mark.parametrize(
    "content",
    [
        "lat,N/S,lon,E/W\n22.75,S,0.5,w\n",
        "lat_deg,lat_min,lon_deg,lon_min\n-22,45,-0,30\n",
        "Latitude,min,sec,,Longitude,min,sec,\n22,44,60,South,0,30,0,West\n",
        "lat,lat_min,lat_max,lon,seconds\n-22.75,-23,-22,-0.5,30\n",
        "Latitude South,Longitude (positive west)\n22.75,0.5\n",
    ],
)
def test_a_position_in_several_columns_is_joined(read, content):
    np.testing.assert_allclose(read(content)[["lat", "lon"]], [[-22.75, -0.5]])


@pytest.mark.parametrize(("unit", "lon"), [("degrees_west", -64.17), ("degrees_east", 64.17)])
def test_a_declared_direction_settles_positions_inland(read, unit, lon):
    assert read("lat,lon\n" + "31.67,64.17\n" * 3, units={"Longitude": unit})["lon"].tolist() == [lon] * 3


def test_a_header_with_one_known_name_is_found_below_a_title(read):
    table = read("Station ALOHA\nCruise;all\n\ndate;d13C\n2015-03-04;1.25\n")
    assert table.to_numpy().tolist() == [[pd.Timestamp("2015-03-04"), 1.25]]


def test_a_row_without_a_cruise_has_none(read):
    assert read("cruise,lat\nA16,1\n,2\n")["cruise"].isna().tolist() == [False, True]


def test_oxygen_per_litre_is_converted_with_the_samples_density(read):
    # Seawater of salinity 35 at 25 °C weighs 1023.343 kg/m3 (UNESCO 1983).
    table = read("temperature,salinity,oxygen_ml_l\n25,35,4.5\n")
    assert table["oxygen"][0] == pytest.approx(4.5 * 44.6596 / 1.023343, rel=2e-5)


def test_potential_temperature_is_not_taken_for_in_situ(read):
    # UNESCO's (1983) check value: 40 °C at salinity 40 and 10,000 dbar has a potential temperature of 36.891.
    assert read("theta,salinity,pressure\n36.891,40,10000\n")["temperature"][0] == pytest.approx(40, abs=0.03)


def test_fill_values_are_missing_unless_they_could_be_real(read):
    table = read("lon,depth,temperature,silicate,other\n-99,999,-99,999,-999\n-999,9999,n/a,-9,3\n")
    np.testing.assert_array_equal(table.to_numpy(), [[-99, 999] + [np.nan] * 3, [np.nan] * 4 + [3]])


def test_a_rare_impossible_value_is_missing_and_reported(read):
    with pytest.warns(UserWarning, match="2374"):
        table = read("depth,phosphate\n1,2.1\n2,2374\n3,2.2\n")
    np.testing.assert_array_equal(table["phosphate"], [2.1, np.nan, 2.2])


def test_a_zip_archive_gives_its_one_table_and_a_workbook_says_what_to_do(tmp_path):
    for name, members in (("data.zip", ["data.csv", "README.txt"]), ("book.xlsx", ["xl/workbook.xml"])):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for member in members:
                archive.writestr(member, CLEAN)
    assert oc.read_table(tmp_path / "data.zip")["depth"].equals(EXPECTED["depth"])
    with pytest.raises(oc.InputError, match="save the sheet as CSV"):
        oc.read_table(tmp_path / "book.xlsx")


def test_text_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(oc.InputError, match="larger than the limit"):
        read(gzip.compress(CLEAN.encode() * 100))


def test_a_heading_may_run_on_into_a_second_line(tmp_path):
    path = tmp_path / "station.csv"
    path.write_text(
        "Station, Sample, Excel, Salinity, DIC\n , Date, Date, , \nA, 2001-02-03,36925,36.5,2040\n"
    )
    table = oc.read_table(path)
    assert table[["time", "salinity", "dic"]].values.tolist() == [[pd.Timestamp("2001-02-03"), 36.5, 2040]]


def test_fill_values_with_decimals_and_in_dates_cost_their_cell_only(tmp_path):
    path = tmp_path / "fills.csv"
    path.write_text("time,lat,lon,depth\n2015.5,20,30,5\n9999,99.999,-999.999,9999.9\n")
    assert oc.read_table(path).notna().sum(axis=1).tolist() == [4, 0]
    path.write_text("year,month,day,hour,lat\n2015,3,4,99,20\n")
    assert oc.read_table(path).time[0] == pd.Timestamp("2015-03-04")


def test_a_short_row_of_a_numbered_bottle_is_no_comment(tmp_path):
    (tmp_path / "short.csv").write_text("bottle,lat,lon\n#1,20,30\n#2,20\n")
    with pytest.raises(oc.InputError, match="has 2 cells"):
        oc.read_table(tmp_path / "short.csv")


def test_a_classic_netcdf_file_that_is_cut_short_is_refused(tmp_path):
    path = tmp_path / "cast.nc"
    cast = pd.DataFrame({"depth": np.arange(1000.0), "salinity": 35.0})
    cast.to_xarray().to_netcdf(path, format="NETCDF3_CLASSIC")
    assert len(oc.read_table(path)) == 1000
    path.write_bytes(path.read_bytes()[:-4000])
    with pytest.raises(oc.InputError, match="cut short"):
        oc.read_table(path)
