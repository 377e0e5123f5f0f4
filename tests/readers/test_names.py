import pytest

from oceancarbon.readers.names import canonical_name, split_unit


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("G2tco2", "dic"),
        ("TCARBN", "dic"),
        (" Latitude ", "lat"),
        ("ETOPO60X", "lon"),
        ("fCO2rec [uatm]", "fco2"),
        ("spco2", "pco2"),
        ("pHinsitu[Total]", "ph"),
        ("Wind speed (m/s)", "wind"),
        ("O₂", "oxygen"),
    ],
)
def test_providers_names_become_ours(theirs, ours):
    assert canonical_name(theirs) == ours


@pytest.mark.parametrize(
    "lookalike",
    ["TALK_LIAR[µmol/kg]", "pH25C[Total]", "PH_SWS", "fCO2water_equ_wet", "pco2_takahashi", "log_mld"],
)
def test_other_quantities_with_similar_names_are_not_ours(lookalike):
    assert canonical_name(lookalike) is None


def test_a_remark_after_the_unit_is_not_part_of_it():
    assert split_unit("fCO2 [µatm] (Recomputed (Pfeil...)") == ("fCO2", "µatm")
