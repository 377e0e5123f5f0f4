# The real data of examples/reference. {reference_data} is the folder that OCEANCARBON_REFERENCE_DATA names.
version: 2
metadata: {}
aliases: {}
entries: {}
user_parameters: {reference_data: ../shared/data}
data:
  socat:
    datatype: intake.readers.datatypes:Parquet
    user_parameters: {}
    kwargs: {url: "{reference_data}/surface/obs/socat_v2023_gridded_with_drivers_1982-2019.parquet"}
    metadata:
      credit: >-
        SOCAT v2023 (Bakker et al. 2016; Sabine et al. 2013; CC BY 4.0) and its many contributors;
        table by P. Landschützer and S. J. Berger
  ersst_v3b:
    datatype: intake.readers.datatypes:HDF5
    user_parameters: {}
    kwargs: {url: "{reference_data}/surface/drivers/ersst_v3b_1982-2016_2deg.nc"}
    metadata: {credit: NOAA ERSST v3b}
  ersst_v5:
    datatype: intake.readers.datatypes:HDF5
    user_parameters: {}
    kwargs: {url: "{reference_data}/surface/drivers/ersst_v5_sst.mnmean_2010-2020.nc"}
    metadata: {credit: NOAA ERSST v5 (Huang et al. 2017)}
  woa18_salinity:
    datatype: intake.readers.datatypes:HDF5
    user_parameters: {}
    kwargs: {url: "{reference_data}/surface/drivers/woa18_sss_climatology_1deg.nc"}
    metadata: {credit: NOAA World Ocean Atlas 2018 (Zweng et al. 2018)}
  mixed_layer:
    datatype: intake.readers.datatypes:HDF5
    user_parameters: {}
    kwargs: {url: "{reference_data}/surface/drivers/mld_climatology_DERIVED_1deg.nc"}
    metadata: {credit: "Mixed-layer climatology interpolated from the SOCAT table's column; not a published product"}
  noaa_xco2:
    datatype: intake.readers.datatypes:CSV
    user_parameters: {}
    kwargs: {url: "{reference_data}/surface/drivers/noaa_mbl_co2_surface_1979-2024.txt.gz"}
    metadata: {credit: "NOAA GML marine boundary layer reference (Lan, Tans and Thoning; doi:10.15138/DVNP-F961)"}
  oceanflux_2010:
    datatype: intake.readers.datatypes:HDF5
    user_parameters: {}
    kwargs: {url: "{reference_data}/surface/drivers/oceanflux_drivers_2010_1deg.nc"}
    metadata: {credit: "ESA OceanFlux-GHG, Ifremer and PML: OC-CCI chlorophyll, GlobWave wind, ECMWF pressure, SSM/I ice"}
  etopo:
    datatype: intake.readers.datatypes:NetCDF3
    user_parameters: {}
    kwargs: {url: "{reference_data}/surface/masks/etopo60.cdf"}
    metadata: {credit: NOAA ETOPO relief}
  reccap2:
    datatype: intake.readers.datatypes:HDF5
    user_parameters: {}
    kwargs: {url: "{reference_data}/surface/masks/RECCAP2_region_masks_all_v20221025.nc"}
    metadata: {credit: RECCAP2-ocean regions (L. Gregor)}
  bottles:
    datatype: intake.readers.datatypes:Parquet
    user_parameters: {}
    kwargs: {url: "{reference_data}/bottles/bottles.parquet"}
    metadata: {credit: "GLODAPv2 (Olsen et al. 2016; Key et al. 2015), CCHDO / GO-SHIP and the cruises' investigators"}
  hot_surface:
    datatype: intake.readers.datatypes:CSV
    user_parameters: {}
    kwargs: {url: "{reference_data}/stations/HOT_surface_CO2.txt"}
    metadata: {credit: "Hawaii Ocean Time-series, adapted from Dore et al. 2009 (NSF award 2241005)"}
  woa18_annual:
    datatype: intake.readers.datatypes:HDF5
    user_parameters: {}
    kwargs: {url: "{reference_data}/interior/woa18_annual_2deg.nc"}
    metadata: {credit: "NOAA World Ocean Atlas 2018 (Garcia et al.), regridded by the Primeau group, UC Irvine"}
  fay_mckinley_biomes:
    datatype: intake.readers.datatypes:HDF5
    user_parameters: {}
    kwargs: {url: "{reference_data}/surface/masks/fay_mckinley_2014_biomes.nc"}
    metadata: {credit: Biomes of Fay and McKinley (2014)}
  bats_surface:
    datatype: intake.readers.datatypes:CSV
    user_parameters: {}
    kwargs: {url: "{reference_data}/stations/BATS.csv"}
    metadata: {credit: "BATS surface bottles of the Scripps CO2 Program (Lueker et al. 1998)"}
  levitus_monthly:
    datatype: intake.readers.datatypes:HDF5
    user_parameters: {}
    kwargs: {url: "{reference_data}/interior/levitus94_monthly_4deg.nc"}
    metadata: {credit: "Monthly temperature and salinity of Levitus and Boyer (1994), regridded for MITgcm"}
  glodap_mapped:
    datatype: intake.readers.datatypes:HDF5
    user_parameters: {}
    kwargs: {url: "{reference_data}/interior/glodapv2_2016b_mapped_5deg.nc"}
    metadata: {credit: "GLODAPv2.2016b mapped fields (Lauvset et al. 2016), remapped by the FESOM team"}
  takahashi:
    datatype: intake.readers.datatypes:CSV
    user_parameters: {}
    kwargs: {url: "{reference_data}/surface/products/LDEO_GriddedCO2_month_flux_2006c.csv.gz"}
    metadata: {credit: "Surface pCO2 climatology of Takahashi et al. (2009)"}
  hot_profiles:
    datatype: intake.readers.datatypes:CSV
    user_parameters: {}
    kwargs: {url: "{reference_data}/stations/hot_dogs/*_0_200m.txt"}
    metadata: {credit: "Hawaii Ocean Time-series bottles, from HOT-DOGS"}
  bats_pigments:
    datatype: intake.readers.datatypes:CSV
    user_parameters: {}
    kwargs: {url: "{reference_data}/stations/bats_pigments.txt"}
    metadata: {credit: "Bermuda Atlantic Time-series Study pigments, BIOS"}
  cariaco:
    datatype: intake.readers.datatypes:CSV
    user_parameters: {}
    kwargs: {url: "{reference_data}/stations/cariaco_niskin.csv"}
    metadata: {credit: "CARIACO Ocean Time-Series (Muller-Karger, Astor and colleagues), distributed by BCO-DMO"}
  papa:
    datatype: intake.readers.datatypes:CSV
    user_parameters: {}
    kwargs: {url: "{reference_data}/stations/papa/*.csv"}
    metadata: {credit: "Ocean Station Papa mooring, NOAA PMEL (Sutton et al. 2019)"}
  cesm_climatology:
    datatype: intake.readers.datatypes:HDF5
    user_parameters: {}
    kwargs: {url: "{reference_data}/surface/model/cesm_lens001_monthly_climatology_1deg.nc"}
    metadata: {credit: "CESM Large Ensemble member 001 (NCAR; Kay et al. 2015), from the testbed of Gloege et al. (2021)"}
