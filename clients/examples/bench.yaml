# A block on the table, and a place to put it.
objects:
  block: {shape: box, size: [0.04, 0.04, 0.04], position: [0.45, -0.25], yaw_deg: 20}
  target: {shape: spot, position: [0.40, 0.30]}
