# The providers' own addresses. None needs a login. None has been tried: run `oceancarbon ingest --check`.
# OCEANCARBON_MIRROR=URL turns each https://HOST/PATH into URL/HOST/PATH. docs/configuration.md explains `layout`.
version: 2
metadata:
  kinds:
    - &table {datatype: "intake.readers.datatypes:CSV", user_parameters: {}}
    - &netcdf {datatype: "intake.readers.datatypes:HDF5", user_parameters: {}}
    - &archive {datatype: "intake.readers.datatypes:FileData", user_parameters: {}}
    - &zarr {datatype: "intake.readers.datatypes:Zarr", user_parameters: {}}
aliases: {}
entries: {}
user_parameters: {}
data:
  # Each June's release has a new accession number, so its address cannot be foreseen. The credit names no
  # release, since it stays when `url` gives a newer one.
  socat:
    <<: *table
    kwargs: {url: "https://www.ncei.noaa.gov/data/oceans/ncei/ocads/data/0315110/SOCATv2026_Gridded_Data/SOCATv2026_tracks_gridded_monthly.csv"}
    metadata:
      credit: SOCAT (Bakker et al. 2016; Sabine et al. 2013) and its many contributors
      licence: CC BY 4.0
      layout: &lasting {seldom_changes: true}
  glodap:
    <<: *table
    kwargs: {url: "https://www.ncei.noaa.gov/data/oceans/ncei/ocads/data/0315582/GLODAPv3_Merged_Master_File.csv"}
    metadata:
      credit: GLODAPv3 and the cruises' investigators
      licence: CC BY 4.0
      layout: *lasting
  hot_surface:
    <<: *table
    kwargs: {url: "https://hahana.soest.hawaii.edu/hot/hotco2/HOT_surface_CO2.txt"}
    metadata:
      credit: Hawaii Ocean Time-series, adapted from Dore et al. 2009 (NSF award 2241005)
      licence: free with this acknowledgement
      layout: *lasting

  oisst_sst:
    <<: *netcdf
    kwargs: {url: "https://psl.noaa.gov/thredds/fileServer/Datasets/noaa.oisst.v2.highres/sst.mon.mean.nc"}
    metadata: &oisst
      credit: NOAA OISST v2.1 (Huang et al. 2021), provided by NOAA PSL
      licence: public domain
  # A fraction, although it is labelled as percent.
  oisst_ice:
    <<: *netcdf
    kwargs: {url: "https://psl.noaa.gov/thredds/fileServer/Datasets/noaa.oisst.v2.highres/icec.mon.mean.nc"}
    metadata: *oisst
  en4:
    <<: *archive
    kwargs: {url: "https://www.metoffice.gov.uk/hadobs/en4/data/en4-2-1/EN.4.2.2.analyses.g10.%Y.zip"}
    metadata:
      credit: EN.4.2.2 of the Met Office Hadley Centre (Good et al. 2013; Gouretski and Reseghetti 2010), Crown copyright
      licence: Non-Commercial Government Licence
      restriction: non-commercial use only
      layout:
        since: 1982
        members: "*.analysis.*.nc"
        otherwise: EN.4.2.2/EN.4.2.2.analyses.g10.%Y.zip
        preliminary: EN.4.2.2.p.analysis.g10.%Y%m.nc.gz
  # For commercial use in place of EN4. It ends at 65°N.
  godas_salinity:
    <<: *netcdf
    kwargs: {url: "https://downloads.psl.noaa.gov/Datasets/godas/salt.%Y.nc"}
    metadata:
      credit: NCEP GODAS (Behringer and Xue 2004), provided by NOAA PSL
      licence: public domain
      layout: {since: 1982}
  # It writes `unit` for `units`, so a job must give `units: m`.
  mixed_layer:
    <<: *archive
    kwargs: {url: "https://www.seanoe.org/data/00806/91774/data/103667.tar"}
    metadata:
      credit: Mixed-layer climatology of de Boyer Montégut (2023), doi:10.17882/91774
      licence: CC BY 4.0
      layout: {members: mld_dr003_ref10m_v2023.nc, seldom_changes: true}
  # The server takes every sixth cell of 4 km. It makes each file on request, so it cannot say what has changed.
  occci_chl:
    <<: *netcdf
    kwargs: {url: "https://coastwatch.pfeg.noaa.gov/erddap/griddap/pmlEsaCCI60OceanColorMonthly.nc?chlor_a%5B(%Y-%m-01T00:00:00Z)%5D%5B3:6:last%5D%5B3:6:last%5D"}
    metadata:
      credit: ESA Ocean Colour CCI v6 (Sathyendranath et al. 2019), provided by NOAA CoastWatch
      licence: ESA CCI data policy, free and open
      layout: {since: 1998, settled_after_months: 12, at_once: 1}
  noaa_xco2:
    <<: *table
    kwargs: {url: "https://gml.noaa.gov/ccgg/mbl/tmp/co2_GHGreference.1785677502_surface.txt"}
    metadata:
      credit: NOAA GML marine boundary layer reference (Lan, Tans and Thoning; doi:10.15138/DVNP-F961)
      licence: free with citation
      layout: *lasting
      remedy: >-
        NOAA issues this file by a form, at no lasting address. Ask gml.noaa.gov/ccgg/mbl/data.php for the CO2
        surface, save it, and give it as `url` beside `source`
  mauna_loa_xco2:
    <<: *table
    kwargs: {url: "https://gml.noaa.gov/webdata/ccgg/trends/co2/co2_mm_mlo.csv"}
    metadata:
      credit: Mauna Loa CO2 of NOAA GML (X. Lan) and Scripps (R. Keeling)
      licence: free with citation
  era5:
    <<: *zarr
    kwargs: {url: "https://storage.googleapis.com/gcp-public-data-arco-era5/ar/full_37-1h-0p25deg-chunk-1.zarr-v3"}
    metadata:
      credit: >-
        ERA5 (Hersbach et al. 2020) by way of ARCO-ERA5 (Carver and Merose 2023); contains modified Copernicus
        Climate Change Service information
      licence: CC BY 4.0
      layout: {since: 1982, reduce: {kind: wind_moments, every_hours: 6}}
  oni:
    <<: *table
    kwargs: {url: "https://psl.noaa.gov/data/correlation/oni.data"}
    metadata:
      credit: Oceanic Niño Index of NOAA CPC, provided by NOAA PSL
      licence: public domain
  sam:
    <<: *table
    kwargs: {url: "http://www.nerc-bas.ac.uk/public/icd/gjma/newsam.1957.2007.txt"}
    metadata:
      credit: Southern Annular Mode index of Marshall (2003), British Antarctic Survey
      licence: none stated

  etopo:
    <<: *netcdf
    kwargs: {url: "https://www.ngdc.noaa.gov/thredds/fileServer/global/ETOPO2022/60s/60s_surface_elev_netcdf/ETOPO_2022_v1_60s_N90W180_surface.nc"}
    metadata:
      credit: NOAA ETOPO 2022, doi:10.25921/fd45-gt74
      licence: public domain
      layout: *lasting
  reccap2:
    <<: *netcdf
    kwargs: {url: "https://github.com/RECCAP2-ocean/R2-shared-resources/raw/master/data/regions/RECCAP2_region_masks_all_v20221025.nc"}
    metadata:
      credit: RECCAP2-ocean regions (L. Gregor)
      licence: none stated
      layout: *lasting

  # Each is the annual file, which reaches the sea floor, and the twelve months.
  woa_temperature:
    <<: *netcdf
    kwargs: {url: "https://www.ncei.noaa.gov/data/oceans/woa/WOA23/DATA/temperature/netcdf/decav/1.00/woa23_decav_t%m_01.nc"}
    metadata: &atlas
      credit: NOAA World Ocean Atlas 2023 (Reagan et al. 2024)
      licence: public domain
      layout: {annual: true, seldom_changes: true}
  woa_salinity:
    <<: *netcdf
    kwargs: {url: "https://www.ncei.noaa.gov/data/oceans/woa/WOA23/DATA/salinity/netcdf/decav/1.00/woa23_decav_s%m_01.nc"}
    metadata: *atlas
  woa_oxygen:
    <<: *netcdf
    kwargs: {url: "https://www.ncei.noaa.gov/data/oceans/woa/WOA23/DATA/oxygen/netcdf/all/1.00/woa23_all_o%m_01.nc"}
    metadata: *atlas
  woa_nitrate:
    <<: *netcdf
    kwargs: {url: "https://www.ncei.noaa.gov/data/oceans/woa/WOA23/DATA/nitrate/netcdf/all/1.00/woa23_all_n%m_01.nc"}
    metadata: *atlas
  woa_phosphate:
    <<: *netcdf
    kwargs: {url: "https://www.ncei.noaa.gov/data/oceans/woa/WOA23/DATA/phosphate/netcdf/all/1.00/woa23_all_p%m_01.nc"}
    metadata: *atlas
  woa_silicate:
    <<: *netcdf
    kwargs: {url: "https://www.ncei.noaa.gov/data/oceans/woa/WOA23/DATA/silicate/netcdf/all/1.00/woa23_all_i%m_01.nc"}
    metadata: *atlas

  cmip6_spco2:
    <<: *zarr
    kwargs: {url: "https://storage.googleapis.com/cmip6/CMIP6/CMIP/NOAA-GFDL/GFDL-ESM4/historical/r1i1p1f1/Omon/spco2/gr/v20190726/"}
    metadata: &cmip6
      credit: CMIP6 historical run of GFDL-ESM4 (Dunne et al. 2020), by way of Pangeo
      licence: CC BY 4.0
      simulated: true
      remedy: look up its `zstore` in storage.googleapis.com/cmip6/pangeo-cmip6.csv, and give that as `url`
      layout: {since: 1982, until: 2014, reduce: {kind: subset}}
  cmip6_tos:
    <<: *zarr
    kwargs: {url: "https://storage.googleapis.com/cmip6/CMIP6/CMIP/NOAA-GFDL/GFDL-ESM4/historical/r1i1p1f1/Omon/tos/gr/v20190726/"}
    metadata: *cmip6
  cmip6_sos:
    <<: *zarr
    kwargs: {url: "https://storage.googleapis.com/cmip6/CMIP6/CMIP/NOAA-GFDL/GFDL-ESM4/historical/r1i1p1f1/Omon/sos/gr/v20190726/"}
    metadata: *cmip6
  cmip6_mlotst:
    <<: *zarr
    kwargs: {url: "https://storage.googleapis.com/cmip6/CMIP6/CMIP/NOAA-GFDL/GFDL-ESM4/historical/r1i1p1f1/Omon/mlotst/gr/v20190726/"}
    metadata: *cmip6
  cmip6_chlos:
    <<: *zarr
    kwargs: {url: "https://storage.googleapis.com/cmip6/CMIP6/CMIP/NOAA-GFDL/GFDL-ESM4/historical/r1i1p1f1/Omon/chlos/gr/v20190726/"}
    metadata: *cmip6
