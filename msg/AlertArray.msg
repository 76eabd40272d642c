# Every alert that is still open, as the event that opened it. Latched.
std_msgs/Header header
Alert[] alerts
