# One person who was seen in this frame.
uint32 id               # From 1. Stable while tracked, and never reused while the node runs.
float32 score           # 0 to 1: higher for a more complete, clearer and larger skeleton.
float32[4] box          # Left, top, right and bottom of the seen keypoints, in pixels.
Keypoint[] keypoints    # One for each of PersonArray.part_names.

# Empty, or one for each keypoint: metres in the optical frame of the header
# (x right, y down, z forward), on the body's surface. NaN where there is no depth.
geometry_msgs/Point32[] keypoints_3d
