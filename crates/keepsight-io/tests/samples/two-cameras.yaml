colour:
  image_width: 8
  image_height: 6
  camera_matrix: {rows: 3, cols: 3, data: [9, 0, 3.5, 0, 9, 2.5, 0, 0, 1]}
  distortion_model: plumb_bob
  distortion_coefficients: {rows: 1, cols: 5, data: [-0.1, 0.01, 0, 0, 0]}
depth: {fx: 7, fy: 7, cx: 3.5, cy: 2.5, depth_scale: 0.001}
colour_from_depth: [[1, 0, 0, 0.015], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
