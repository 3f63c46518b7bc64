extends RefCounted
## A per-frame time budget for steps that cannot be interrupted.

var _deadline_usec: int
var _allow_first_step: bool


## With [param allow_first_step], the first step always runs, which guarantees progress under any
## budget.
func _init(usec: float, allow_first_step: bool = true) -> void:
	_deadline_usec = Time.get_ticks_usec() + int(usec)
	_allow_first_step = allow_first_step


## Whether a step with an estimated duration of [param usec] may start.
func can_start(usec: float = 0.0) -> bool:
	var allowed: bool = _allow_first_step or Time.get_ticks_usec() + usec < _deadline_usec
	_allow_first_step = false
	return allowed
