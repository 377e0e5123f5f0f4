"""What the model sees of a cell and month. Training and mapping both come through here."""

import numpy as np

from oceancarbon.surface.drivers import FLAG_BITS, Arrays, DriverFields, DriverYear

_WITH_ANNUAL_MEAN = ("sst", "sss", "mld", "chl")
_WITH_ANOMALY = ("sst", "sss", "mld", "chl", "ice", "xco2", "ssh")


class Features:
    """No feature is derived from fCO2, so none can carry a withheld year into a fit."""

    def __init__(self, fields: DriverFields) -> None:
        self._fields = fields
        geography = fields.geography
        lon = np.radians(geography.lon)
        x, y, _ = geography.unit_vectors.T
        self._annual = {
            name: fields.climatology(name).mean(axis=0) for name in _WITH_ANNUAL_MEAN if name in fields.names
        }
        self._static = {
            "lat": geography.lat,
            "sin_lon": np.sin(lon),
            "cos_lon": np.cos(lon),
            "x_plus_y": x + y,
            "x_minus_y": x - y,
            "elevation": geography.elevation,
            "region": geography.region,
            "sst_range": np.ptp(fields.climatology("sst"), axis=0),
            **{f"{name}_mean": mean for name, mean in self._annual.items()},
        }

    def of(self, year: DriverYear, month: int) -> Arrays:
        """Vectors of ocean cells, by name. `month` counts from 0."""
        now = {name: values[month] for name, values in year.values.items() if name != "wind"}
        usual_sst = self._fields.climatology("sst")
        phase = 2 * np.pi * (month + 0.5) / 12
        # With a climatology alone, chlorophyll counts as seen wherever that has no gap.
        unseen = year.from_climatology if "chl" in now and self._fields.varies_by_year("chl") else year.filled
        return {
            **now,
            "chl_seen": (unseen[month] & FLAG_BITS["chl"]) == 0,
            **self._static,
            **{f"{name}_season": now[name] - mean for name, mean in self._annual.items()},
            **{
                f"{name}_anomaly": now[name] - self._fields.climatology(name)[month]
                for name in _WITH_ANOMALY
                if name in now and self._fields.varies_by_year(name)
            },
            "sst_tendency": usual_sst[(month + 1) % 12] - usual_sst[month - 1],
            "sin_month": np.full_like(now["sst"], np.sin(phase)),
            "cos_month": np.full_like(now["sst"], np.cos(phase)),
        }
