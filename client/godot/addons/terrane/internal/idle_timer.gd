extends RefCounted
## Measures the time since the last message from the server. A stall of the game counts as at most
## one second.

var _idle_msec: int = 0
var _last_check_msec: int = Time.get_ticks_msec()


func reset() -> void:
	_idle_msec = 0
	_last_check_msec = Time.get_ticks_msec()


## Returns an error once the idle time reaches [param seconds], or else null.
func check_timeout(seconds: int) -> TerraneError:
	var now: int = Time.get_ticks_msec()
	_idle_msec += mini(now - _last_check_msec, 1000)
	_last_check_msec = now
	if _idle_msec < 1000 * seconds:
		return null
	return TerraneError.new("unavailable", "the server has sent nothing for %d seconds" % seconds)
