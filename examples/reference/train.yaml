# Trains the bundled estimation parameters. docs/training.md describes every key.
name: bundled
catalog: reference
bottles: bottles

regressions:
  alkalinity: [7, 8, 16]
  dic: [7, 8, 16]

# Equation 1 serves full bottle casts, and equation 7 floats with oxygen.
emphasis:
  - variables: [alkalinity, dic, ph, nitrate]
    equations: [7]
    networks: {steps: 16000, members: 2}
  - variables: [alkalinity, nitrate]
    equations: [1]
    networks: {steps: 16000, members: 2}
  - variables: [dic, ph]
    equations: [1]
    networks: {steps: 20000}
