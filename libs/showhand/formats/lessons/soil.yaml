# Mixing soil with a scoop, after Gopalan, Moorman, Natarajan and Gombolay (RSS 2022).
name: soil

scene:
  tool: scoop
  objects:
    sand_pot:
      {kind: pot, shape: container, radius: 0.085, height: 0.08, position: [0.25, 0.42], fixed: true,
       contents: {sand: 45}, color: "#dcb967"}
    manure_pot:
      {kind: pot, shape: container, radius: 0.085, height: 0.08, position: [0.47, 0.15], fixed: true,
       contents: {manure: 45}, color: "#6b4a2f"}
    lime_pot:
      {kind: pot, shape: container, radius: 0.085, height: 0.08, position: [0.25, -0.42], fixed: true,
       contents: {lime: 45}, color: "#d5e6cf"}
    bowl:
      {kind: bowl, shape: container, radius: 0.085, height: 0.055, position: [0.47, -0.15], fixed: true,
       color: "#3f7fbf"}

layout:
  vary: [sand_pot, manure_pot, lime_pot, bowl]
  nearest: 0.40
  farthest: 0.55
  spread_deg: 85
  gap: 0.05

gestures:
  scoop:
    - {at: [-0.01, 0, 0.08], pitch_deg: 10}
    - {at: [-0.005, 0, -0.04], pitch_deg: 22}
    - {at: [0.03, 0, -0.043]}
    - {at: [0.02, 0, 0.08]}
  pour:
    - {at: [-0.01, 0, 0.09]}
    - {at: [-0.01, 0, 0.055], pitch_deg: 65}
    - {at: [-0.01, 0, 0.10], pitch_deg: 15}

takes:
  2S+1L: [scoop sand_pot, pour bowl, scoop sand_pot, pour bowl, scoop lime_pot, pour bowl]
  1M+1L: [scoop manure_pot, pour bowl, scoop lime_pot, pour bowl]
  1S+1M: [scoop sand_pot, pour bowl, scoop manure_pot, pour bowl]

tasks:
  2S+1L:
    goal: amount(bowl, sand) = 2 and amount(bowl, lime) = 1
  1M+1L:
    goal: amount(bowl, manure) = 1 and amount(bowl, lime) = 1
  1S+1M:
    goal: amount(bowl, sand) = 1 and amount(bowl, manure) = 1
  2S+1M:
    goal: amount(bowl, sand) = 2 and amount(bowl, manure) = 1
  1S+4M:
    goal: amount(bowl, sand) = 1 and amount(bowl, manure) = 4
  10S+3L:
    goal: amount(bowl, sand) = 10 and amount(bowl, lime) = 3
  1S+1M+3L:
    goal: amount(bowl, sand) = 1 and amount(bowl, manure) = 1 and amount(bowl, lime) = 3
  2S+1L, sand moved:
    goal: amount(bowl, sand) = 2 and amount(bowl, lime) = 1
    move: [sand_pot]
  1S+1M, sand and bowl moved:
    goal: amount(bowl, sand) = 1 and amount(bowl, manure) = 1
    move: [sand_pot, bowl]
  2S+2M+1L, all moved, obstacle added:
    goal: amount(bowl, sand) = 2 and amount(bowl, manure) = 2 and amount(bowl, lime) = 1
    move: [sand_pot, manure_pot, lime_pot, bowl]
    add:
      post: {shape: box, size: [0.06, 0.06, 0.28], fixed: true, between: [sand_pot, bowl], color: "#c4504f"}
