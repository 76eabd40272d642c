"""Prints where each person's nose is. Run it beside pose_node."""

import rclpy
from pose_ros.msg import PersonArray


def on_people(message: PersonArray) -> None:
    for person in message.people:
        nose = person.keypoints[message.part_names.index("nose")]
        if nose.score > 0:  # A part that was not seen has no position.
            print(f"person {person.id}: nose at ({nose.x:.0f}, {nose.y:.0f})")


rclpy.init()
node = rclpy.create_node("noses")
node.create_subscription(PersonArray, "people", on_people, 10)
rclpy.spin(node)
