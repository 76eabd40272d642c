rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 4000000000
  files:
  - duration:
      nanoseconds: 4000000000
    message_count: 25
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 100000000000
  message_count: 25
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 100000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 21
    topic_metadata:
      name: /people
      offered_qos_profiles: ''
      serialization_format: cdr
      type: pose_ros/msg/PersonArray
      type_description_hash: 
        RIHS01_c33dd6b9de350226ed698120c5b14c815eeff35cb7d874d2cb97d3e04994f371
  - message_count: 1
    topic_metadata:
      name: /falls/events
      offered_qos_profiles: ''
      serialization_format: cdr
      type: pose_ros/msg/Alert
      type_description_hash: 
        RIHS01_256413c1617ad421ab648675148f9cbc2412eaa5e546614b583a9a1bc6c76194
  - message_count: 1
    topic_metadata:
      name: /falls/alerts
      offered_qos_profiles: ''
      serialization_format: cdr
      type: pose_ros/msg/AlertArray
      type_description_hash: 
        RIHS01_9f33802c11f6333902d79a1ce707c7a3650dbe53740298858c9d8c7698a874ad
  - message_count: 1
    topic_metadata:
      name: /falls/status
      offered_qos_profiles: ''
      serialization_format: cdr
      type: pose_ros/msg/FallStatus
      type_description_hash: 
        RIHS01_1d47ddb306fb0489c2469b39f6a7e18d193569478d3263bc4c699c839fff64da
  - message_count: 1
    topic_metadata:
      name: /driver/state
      offered_qos_profiles: ''
      serialization_format: cdr
      type: pose_ros/msg/DriverState
      type_description_hash: 
        RIHS01_96bf419beb2824e5c7f92c2657008d074a9ec44fcea7151bc2f4b5f4c213abf8
  version: 8
