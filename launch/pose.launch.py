"""pose_node on a camera topic, a video or a bag.

`ros2 launch pose_ros pose.launch.py --show-args` lists the arguments.
"""

from launch import LaunchDescription
from pose_ros.nodes.graphs import POSE
from pose_ros.nodes.launching import describe_launch


def generate_launch_description() -> LaunchDescription:
    return describe_launch(POSE)
