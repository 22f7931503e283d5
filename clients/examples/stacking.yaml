# A lesson with a gripper: showhand demo clients/examples/stacking.yaml
scene:
  objects:
    red: {kind: block, shape: box, size: [0.04, 0.04, 0.04], position: [0.45, -0.25]}
    green: {kind: block, shape: box, size: [0.04, 0.04, 0.04], position: [0.55, 0.0]}
    blue: {kind: block, shape: box, size: [0.05, 0.04, 0.03], position: [0.45, 0.25]}
    can: {shape: cylinder, radius: 0.025, height: 0.07, position: [0.3, 0.4]}
    bin: {shape: container, radius: 0.12, height: 0.03, position: [0.25, -0.45], fixed: true}
layout: {vary: [red, green, blue, can, bin], nearest: 0.38, farthest: 0.62, spread_deg: 90, gap: 0.1}
gestures:
  take:
    - {at: [0, 0, 0.1]}
    - {at: [0, 0, -0.018], gripper: close}
    - {at: [0, 0, 0.1]}
  put:
    - {at: [0, 0, 0.1]}
    - {at: [0, 0, 0.001], gripper: open}
    - {at: [0, 0, 0.12]}
  lower:
    - {at: [0, 0, 0.1]}
    - {at: [0, 0, -0.022], gripper: open}
    - {at: [0, 0, 0.12]}
takes:
  tower: [take red, put green, take blue, put red]
  tidy: [take can, lower bin]
tasks:
  another tower:
    goal: on(green, blue) and on(red, green)
  tidy, all moved:
    goal: in(can, bin)
    move: [can, bin]
  both:
    goal: in(can, bin) and on(blue, green)
