# Containers, a shelf, a lid and oblong things: showhand demo clients/examples/pantry.yaml
scene:
  objects:
    basket: {kind: basket, shape: container, radius: 0.13, height: 0.04, position: [0.35, -0.35], fixed: true}
    shelf: {kind: shelf, shape: box, size: [0.16, 0.26, 0.1], position: [0.35, 0.38], fixed: true}
    jar: {kind: jar, shape: container, radius: 0.034, height: 0.05, position: [0.55, 0.1], fixed: true}
    lid: {kind: lid, shape: cylinder, radius: 0.035, height: 0.025, on: jar, mass: 0.03}
    beans: {kind: food, shape: cylinder, radius: 0.025, height: 0.08, position: [0.55, -0.12]}
    butter: {kind: food, shape: box, size: [0.09, 0.045, 0.035], position: [0.4, -0.05]}
    stock: {kind: food, shape: box, size: [0.025, 0.025, 0.045], position: [0.4, 0.12], mass: 0.02}
layout: {vary: [basket, shelf, jar, beans, butter, stock], nearest: 0.42, farthest: 0.58, spread_deg: 115, gap: 0.07}
gestures:
  take: [{at: [0, 0, 0.1]}, {at: [0, 0, -0.016], gripper: close}, {at: [0, 0, 0.12]}]
  put: [{at: [0, 0, 0.08]}, {at: [0, 0, 0.001], gripper: open}, {at: [0, 0, 0.14]}]
  pack: [{at: [0, 0, 0.08]}, {at: [0, 0, -0.034], gripper: open}, {at: [0, 0, 0.14]}]
  drop: [{at: [0, 0, 0.06]}, {at: [0, 0, -0.014], gripper: open}, {at: [0, 0, 0.12]}]
takes:
  there and back: [take beans, pack basket, take butter, pack basket, take beans, put shelf]
  filling the jar: [take lid, put table, take stock, drop jar, take lid, put jar]
tasks:
  pack everything:
    goal: in(beans, basket) and in(butter, basket) and in(stock, basket)
    move: [basket]
  shelve everything:
    goal: on(beans, shelf) and on(butter, shelf) and on(stock, shelf) and on(peas, shelf)
    add:
      peas: {kind: food, shape: cylinder, radius: 0.03, height: 0.06, in: basket}
  change places:
    goal: on(butter, shelf) and in(beans, basket)
    put: {butter: basket, beans: shelf}
  fill the jar and close it:
    goal: in(stock, jar) and on(lid, jar)
    move: [jar, stock]
