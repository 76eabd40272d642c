# Copy this file, and pass it as params_file. pose.yaml has the other parameters of pose_node.
/**/pose_node:
  ros__parameters:
    # A cabin is one upright close-up, and head angles need the whole frame's detail.
    crops: false
    lying: false

/**/driver_monitor:
  ros__parameters:
    # The steering wheel's side (left, right).
    drive_side: left
    # Where the driver's neck is: 'x,y x,y x,y ...' in fractions; empty follows drive_side.
    seat_region: ""
    # Where wrists are on the wheel; empty turns that alert off.
    wheel_region: ""
    # Degrees to either side that count as away.
    away_yaw: 28.0
    # Degrees up or down that count as away.
    away_pitch: 20.0
    # Seconds away without a break.
    long_distraction_time: 3.0
    # Seconds away in total.
    short_distraction_time: 10.0
    # Seconds in which they add up.
    short_distraction_window: 30.0
    # Seconds on the road that reset that total.
    reset_time: 2.0
    # Seconds slumped or away.
    unresponsive_time: 6.0
    # Seconds with a hand at an ear.
    hand_at_ear_time: 3.0
    # Seconds with no hand on the wheel.
    hands_off_time: 5.0
    # Seconds out of position.
    out_of_position_time: 5.0
    # Metres from the neck's usual place.
    out_of_position_distance: 0.25
    # Seconds with nobody in the seat.
    absent_time: 3.0
    # Seconds in which nothing can be judged.
    degraded_time: 5.0
    # Metres a second under which alerts are muted.
    parked_speed: 0.5
