"""The simulated world's coasts, sea floor and basins, sketched by hand."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib.path import Path
from scipy import ndimage

from oceancarbon.readers.regrid import Grid
from oceancarbon.readers.sphere import wrap_longitude

REGIONS = ("land", "Atlantic", "Pacific", "Indian", "Arctic", "Southern")
LAND, ATLANTIC, PACIFIC, INDIAN, ARCTIC, SOUTHERN = range(len(REGIONS))
_GRID = Grid(1.0)

# Each outline is a chain of lon,lat corners.
_COASTS = {
    "Americas": """-168,66 -157,71 -140,69 -128,70 -110,68 -95,69 -83,69 -87,65 -94,60 -92,57 -82,55 -80,51
        -77,56 -78,62 -70,61 -68,58 -64,60 -56,52 -66,50 -61,46 -70,43 -76,38 -76,35 -81,31 -80,25 -84,30
        -94,30 -98,27 -97,21 -93,18 -90,21 -87,21 -88,16 -83,15 -83,11 -77,9 -72,12 -62,10 -52,5 -49,0 -35,-5
        -35,-9 -39,-13 -41,-22 -48,-26 -54,-34 -58,-38 -65,-41 -66,-47 -69,-51 -65,-55 -73,-54 -75,-48 -73,-37
        -70,-19 -76,-14 -81,-5 -80,0 -77,6 -83,8 -88,13 -96,16 -105,19 -107,24 -111,24 -117,32 -124,40 -124,48
        -135,58 -146,61 -163,55 -158,59 -165,61 -161,64""",
    "Afro-Eurasia": """180,69 160,70 140,73 128,72 113,74 105,78 80,73 68,72 68,68 45,67 40,67 26,71 15,68
        5,62 6,58 11,59 13,55 8,57 8,54 2,51 -4,48 -1,44 -9,43 -9,37 -2,37 3,43 9,44 16,38 18,40 13,45 19,42
        22,37 24,40 28,37 36,36 34,31 21,33 19,30 10,34 10,37 -6,35 -10,30 -17,21 -17,13 -8,4 4,6 9,4 9,-1
        13,-9 12,-18 18,-34 26,-34 33,-27 35,-20 41,-15 39,-5 48,4 51,12 43,11 33,28 35,28 44,13 55,17 60,22
        56,26 52,24 48,30 57,27 66,25 73,20 77,8 80,11 80,15 88,22 92,22 94,16 98,16 98,8 103,1 104,4 100,13
        105,9 109,12 106,20 116,23 122,29 118,38 124,40 127,34 129,36 128,40 135,43 141,52 136,55 143,59
        156,61 157,51 163,56 164,60 180,63""",
    "Chukotka": "-180,69 -171,66 -173,64 -180,65",
    "Greenland": "-73,78 -60,82 -30,83 -15,81 -20,75 -22,70 -40,65 -43,60 -50,62 -55,70 -59,75",
    "Arctic Canada": "-124,72 -118,77 -90,81 -68,83 -80,76 -68,70 -62,66 -66,62 -77,65 -74,68 -85,71 -112,70",
    "Svalbard": "11,79 22,80 26,79 17,76",
    "Iceland": "-24,66 -15,66 -14,64 -21,63",
    "Britain": "-5,50 1,51 1,53 -3,56 -3,59 -6,58 -3,54",
    "Ireland": "-10,52 -6,52 -6,55 -10,54",
    "Cuba": "-85,22 -81,23 -74,20 -78,20",
    "Madagascar": "49,-12 50,-16 47,-25 44,-25 44,-17",
    "Japan": "130,31 135,33 141,35 142,41 145,44 142,46 139,38 130,34",
    "Philippines": "120,18 122,18 126,7 122,7",
    "Borneo": "109,1 117,7 119,4 116,-4 110,-3",
    "Sumatra and Java": "95,6 104,-1 107,-6 115,-7 115,-9 105,-7",
    "New Guinea": "131,-1 143,-3 151,-10 138,-8",
    "Australia": """114,-22 122,-18 126,-14 131,-11 137,-12 136,-15 141,-17 142,-11 146,-19 153,-26 150,-37
        145,-39 138,-35 131,-31 116,-35""",
    "New Zealand": "173,-35 178,-38 175,-42 170,-47 166,-46 174,-40",
    "Antarctica": """-180,-90 -180,-78 -158,-78 -135,-74 -100,-73 -75,-72 -66,-66 -57,-63 -61,-68 -61,-75
        -45,-78 -30,-77 -10,-71 30,-70 55,-66 72,-69 90,-66 135,-66 170,-71 164,-77 180,-78 180,-90""",
}
_BASINS = {
    ATLANTIC: "-70,-90 -70,-10 -76,8 -83,10 -91,16 -100,19 -100,90 40,90 40,32 20,25 20,-90",
    INDIAN: "20,-90 20,25 40,32 99,32 99,9 103,0 106,-7 130,-8 132,-14 146,-30 146,-90",
}


@dataclass(frozen=True, eq=False)
class Places:
    """Points of the simulated world, each with what never changes there."""

    lat: np.ndarray
    lon: np.ndarray
    region: np.ndarray
    offshore: np.ndarray
    """The distance from land in degrees of the map; negative inland."""

    @classmethod
    def at(cls, lat: np.ndarray, lon: np.ndarray) -> "Places":
        region, offshore = _chart()
        cell = _GRID.index(lat, lon)
        return cls(lat, lon, region[cell], offshore[cell])

    @property
    def elevation(self) -> np.ndarray:
        """In m. Shelves line every coast and are widest in the Arctic."""
        lat, lon = np.radians(self.lat), np.radians(self.lon)
        shelf_width = 1.3 + 0.7 * np.sin(5 * lon + 7 * lat) + 4 * self.patch(80, 110, 15, 110)
        abyss = 4300 + 900 * np.sin(6 * lon + 2 * np.sin(4 * lat)) * np.cos(lat)
        slope = np.tanh(np.maximum(self.offshore - shelf_width, 0) / 2.5)
        depth = 30 + 150 * np.minimum(self.offshore / shelf_width, 1) + abyss * slope
        return np.where(self.region == LAND, 1200 * np.tanh(-self.offshore / 10), -depth)

    def belt(self, lat: float, width: float) -> np.ndarray:
        """1 at `lat`, falling to 1/e at `width` degrees from it."""
        return np.exp(-(((self.lat - lat) / width) ** 2))

    def patch(self, lat: float, lon: float, lat_width: float, lon_width: float) -> np.ndarray:
        """As `belt`, and falling off in longitude too."""
        return self.belt(lat, lat_width) * np.exp(-((wrap_longitude(self.lon - lon) / lon_width) ** 2))


def corners(chain: str) -> np.ndarray:
    """The (corners, 2) array of a text of lon,lat pairs."""
    return np.array([pair.split(",") for pair in chain.split()], float)


@cache
def _chart() -> tuple[np.ndarray, np.ndarray]:
    """Region and distance from land on one fixed grid, so that every resolution sees the same world."""
    lon, lat = np.meshgrid(_GRID.lon, _GRID.lat)

    def inside(outline: str) -> np.ndarray:
        return Path(corners(outline)).contains_points(np.c_[lon.ravel(), lat.ravel()]).reshape(lon.shape)

    land = np.any([inside(coast) for coast in _COASTS.values()], axis=0)
    conditions = [land, lat > 66, lat < -44, *map(inside, _BASINS.values())]
    region = np.select(conditions, [LAND, ARCTIC, SOUTHERN, *_BASINS], PACIFIC).astype(np.int8)
    around = np.tile(land, 3)
    offshore = ndimage.distance_transform_edt(~around) - ndimage.distance_transform_edt(around)
    return region, np.split(offshore, 3, axis=1)[1]
