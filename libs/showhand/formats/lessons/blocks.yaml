# Stacking with a gripper. The teacher builds one tower of three, and nothing else is shown.
name: blocks

scene:
  objects:
    red: {kind: block, shape: box, size: [0.04, 0.04, 0.04], position: [0.45, -0.25], color: "#c4504f"}
    green: {kind: block, shape: box, size: [0.04, 0.04, 0.04], position: [0.5, 0.0], color: "#4f9d69"}
    blue: {kind: block, shape: box, size: [0.04, 0.04, 0.04], position: [0.45, 0.25], color: "#3f7fbf"}

layout: {vary: [red, green, blue], nearest: 0.40, farthest: 0.58, spread_deg: 85, gap: 0.07}

gestures:
  take:
    - {at: [0, 0, 0.1]}
    - {at: [0, 0, -0.02], gripper: close}
    - {at: [0, 0, 0.1]}
  put:
    - {at: [0, 0, 0.1]}
    - {at: [0, 0, 0.001], gripper: open}
    - {at: [0, 0, 0.12]}

takes:
  tower of three: [take green, put red, take blue, put green]

tasks:
  stack three, all moved:
    goal: on(red, blue) and on(green, red)
    move: [red, green, blue]
  stack eight:
    goal: >-
      on(green, red) and on(blue, green) and on(yellow, blue) and on(purple, yellow) and on(orange, purple)
      and on(white, orange) and on(black, white)
    add:
      yellow: {kind: block, shape: box, size: [0.04, 0.04, 0.04], color: "#dcb967"}
      purple: {kind: block, shape: box, size: [0.04, 0.04, 0.04], color: "#8a63b8"}
      orange: {kind: block, shape: box, size: [0.04, 0.04, 0.04], color: "#e08a3c"}
      white: {kind: block, shape: box, size: [0.04, 0.04, 0.04], color: "#e6e6e6"}
      black: {kind: block, shape: box, size: [0.04, 0.04, 0.04], color: "#33363b"}
  rebuild a tower on another base:
    goal: on(green, table) and on(red, green) and on(yellow, red) and on(blue, yellow)
    add:
      yellow: {kind: block, shape: box, size: [0.04, 0.04, 0.04], color: "#dcb967"}
    put: {green: red, blue: green, yellow: blue}
  move a blocker:
    goal: on(red, green)
    add:
      tall: {kind: block, shape: box, size: [0.04, 0.04, 0.08], beside: red, position: [0, 0.05], color: "#8a63b8"}
      post: {shape: box, size: [0.02, 0.02, 0.05], beside: red, position: [0.045, 0], fixed: true}
