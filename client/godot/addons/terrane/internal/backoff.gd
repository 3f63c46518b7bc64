extends RefCounted
## Exponential backoff. Jitter shortens each delay by up to half, so that clients do not all
## reconnect at once after a server restart.

const INITIAL_DELAY_MSEC: int = 50
const MAX_DELAY_MSEC: int = 10_000

var _delay_msec: int = INITIAL_DELAY_MSEC
var _retry_time_msec: int = 0
# A separate generator, because games seed the global one.
var _random: RandomNumberGenerator = RandomNumberGenerator.new()


func start_delay(cause: TerraneError) -> void:
	var delay_msec: int = _random.randi_range(_delay_msec >> 1, _delay_msec)
	_retry_time_msec = Time.get_ticks_msec() + cause.retry_delay_msec + delay_msec
	_delay_msec = mini(2 * _delay_msec, MAX_DELAY_MSEC)


func reset() -> void:
	_delay_msec = INITIAL_DELAY_MSEC


func is_waiting() -> bool:
	return Time.get_ticks_msec() < _retry_time_msec
