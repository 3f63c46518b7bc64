class_name TerraneError
extends RefCounted
## The status code and message of a failed call.

## The codes' names, in the order of their numbers in gRPC.
const CODES: PackedStringArray = [
	"ok", "canceled", "unknown", "invalid_argument", "deadline_exceeded", "not_found",
	"already_exists", "permission_denied", "resource_exhausted", "failed_precondition", "aborted",
	"out_of_range", "unimplemented", "internal", "unavailable", "data_loss", "unauthenticated",
]

## One of [constant CODES].
var code: String
var message: String
## How long an overloaded server asked to wait before a retry, or 0.
var retry_delay_msec: int = 0


func _init(p_code: String, p_message: String) -> void:
	code = p_code
	message = p_message


## Whether the error is transient. A call that the server or a proxy drops ends with "canceled",
## "unknown" or "deadline_exceeded".
func is_worth_retrying() -> bool:
	return code in ["unavailable", "canceled", "unknown", "deadline_exceeded"]


## Sets [member retry_delay_msec] from [param text]: an error's JSON, or a WebSocket's close reason.
func read_retry_delay(text: String) -> void:
	var found: RegExMatch = RegEx.create_from_string('\\{"retryDelay":"([\\d.]+)s"').search(text)
	if found != null:
		retry_delay_msec = roundi(1000 * found.get_string(1).to_float())


func _to_string() -> String:
	return "%s (%s)" % [message, code]
