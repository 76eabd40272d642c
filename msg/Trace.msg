# Movement in the picture near a tracked person whose skeleton cannot be seen in this frame.
uint32 id       # The person's.
float32[4] box  # Left, top, right and bottom, in pixels.
