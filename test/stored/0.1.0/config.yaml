/**/pose_node:
  ros__parameters:
    autostart: true
    cameras:
    - ''
    max_rate: 0.0
    cached_shapes: 5
    overlay: privacy
    model: lightweight
    device: auto
    preset: default
    input_height: 0
    rotation: 0.0
    stages: 0
    matching: greedy
    threshold: 0.1
    threads: 0
    track: true
    smooth: true
    crops: false
    lying: false
    sweep_period: 1.0
/**/depth_lifter:
  ros__parameters:
    max_skew: 0.04
/**/fall_detector:
  ros__parameters:
    drop: 0.3
    drop_time: 1.2
    plunge_speed: 0.9
    down_height: 0.28
    hold_time: 0.7
    on_floor_time: 10.0
    recovery_time: 1.5
    camera_pitch: 0.0
    rest_zones:
    - 0.9,0 1,0 1,0.1
/**/driver_monitor:
  ros__parameters:
    drive_side: left
    seat_region: ''
    wheel_region: ''
    away_yaw: 28.0
    away_pitch: 20.0
    long_distraction_time: 3.0
    short_distraction_time: 10.0
    short_distraction_window: 30.0
    reset_time: 2.0
    unresponsive_time: 6.0
    hand_at_ear_time: 3.0
    hands_off_time: 5.0
    out_of_position_time: 5.0
    out_of_position_distance: 0.25
    absent_time: 3.0
    degraded_time: 5.0
    parked_speed: 0.5
