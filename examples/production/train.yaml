# Estimation parameters from the newest GLODAP.
#   oceancarbon train examples/production/train.yaml
name: GLODAPv3
catalog: upstream
bottles: glodap

regressions:
  alkalinity: [7, 8, 16]
  dic: [7, 8, 16]
