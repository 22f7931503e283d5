# A small spoon, raised tins and several narrow cups: showhand demo clients/examples/tea.yaml
scene:
  tool: {kind: scoop, radius: 0.014, depth: 0.01, length: 0.18}
  objects:
    stand: {shape: box, size: [0.14, 0.14, 0.06], position: [0.3, 0.38], fixed: true}
    caddy: {kind: tin, shape: container, radius: 0.06, height: 0.06, on: stand, contents: {tea: 60}, mass: 0.4}
    sugar_tin: {kind: tin, shape: container, radius: 0.07, height: 0.045, position: [0.48, 0.12], contents: {sugar: 65}}
    mug: {kind: cup, shape: container, radius: 0.045, height: 0.09, position: [0.48, -0.1]}
    cup: {kind: cup, shape: container, radius: 0.04, height: 0.05, position: [0.4, -0.28]}
layout: {vary: [stand, sugar_tin, mug, cup], nearest: 0.40, farthest: 0.52, spread_deg: 100, gap: 0.06}
gestures:
  dip:
    - {at: [-0.005, 0, 0.07], pitch_deg: 8}
    - {at: [0, 0, -0.028], pitch_deg: 15}
    - {at: [0.018, 0, -0.03]}
    - {at: [0.012, 0, 0.08]}
  tip:
    - {at: [-0.008, 0, 0.07]}
    - {at: [-0.008, 0, 0.045], pitch_deg: 58}
    - {at: [-0.008, 0, 0.08], pitch_deg: 10}
takes:
  one tea: [dip caddy, tip mug, dip caddy, tip mug]
tasks:
  two teas, one sweet:
    goal: amount(mug, tea) = 2 and amount(cup, tea) = 1 and amount(cup, sugar) = 2
  a guest:
    goal: amount(glass, tea) = 1 and amount(glass, sugar) = 3
    add:
      glass: {kind: cup, shape: container, radius: 0.035, height: 0.12}
  all moved, past the kettle:
    goal: amount(cup, tea) = 3 and amount(mug, sugar) = 1
    move: [stand, sugar_tin, mug, cup]
    add:
      kettle: {shape: cylinder, radius: 0.05, height: 0.2, fixed: true, between: [stand, cup]}
