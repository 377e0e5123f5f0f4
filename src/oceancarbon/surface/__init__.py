"""Monthly maps of surface fCO2 and air-sea flux."""
