extends RefCounted
## Tracks the approximate recent maximum duration of one kind of step.

var usec: float = 500.0


## Records a step that began at [param start_usec] and has just ended.
func record(start_usec: int) -> void:
	# Growth is limited to 20% per sample, so that one outlier does not throttle work for long.
	usec = clampf(Time.get_ticks_usec() - start_usec, 0.97 * usec, 1.2 * usec)
