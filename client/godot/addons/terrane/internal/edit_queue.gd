extends RefCounted
## Sends edits in order. They are retried across reconnections, and applied at most once.

const Backoff = preload("backoff.gd")
const Endpoint = preload("endpoint.gd")
const RpcClient = preload("rpc_client.gd")

const MAX_PENDING_EDITS: int = 1024

var _rpc_client: RpcClient
var _world: Dictionary
var _backoff: Backoff = Backoff.new()
var _crypto: Crypto = Crypto.new()
var _edits: Array[TerraneEdit] = []
var _request: Dictionary = {}  # The request of _edits[0]; identical in every attempt.


func _init(endpoint: Endpoint, world: Dictionary) -> void:
	_rpc_client = RpcClient.new(endpoint)
	_world = world


func size() -> int:
	return _edits.size()


## Returns null if [param edit] was queued.
func add(edit: TerraneEdit) -> TerraneError:
	if _edits.size() >= MAX_PENDING_EDITS:
		var message: String = "the edit queue is full: the limit is %d edits" % MAX_PENDING_EDITS
		return TerraneError.new("unavailable", message)
	_edits.append(edit)
	return null


func poll(description: TerraneDescription) -> void:
	if _rpc_client.poll():
		if _rpc_client.error != null and _rpc_client.error.is_worth_retrying():
			_backoff.start_delay(_rpc_client.error)
		else:
			_finish(_rpc_client.error, _rpc_client.response)
	if _rpc_client.busy or _edits.is_empty() or _backoff.is_waiting():
		return
	if _request.is_empty():
		_request = {"world": _world, "requestId": _generate_request_id()}
		var error: TerraneError = _edits[0].write(_request, description)
		if error != null:
			_finish(error)
			return
	_rpc_client.start("Edit", _request)


## Aborts the edit in flight, which is then retried on a new connection.
func interrupt() -> void:
	_rpc_client.close()


func fail_all(cause: TerraneError) -> void:
	interrupt()
	while not _edits.is_empty():
		_finish(cause)


func _finish(error: TerraneError, response: Dictionary = {}) -> void:
	_request = {}
	_backoff.reset()
	var edit: TerraneEdit = _edits.pop_front()
	edit.finish(error, response)


## The timestamp prefix makes ids sequential, and so cheap for the server to index.
func _generate_request_id() -> String:
	var now: int = int(Time.get_unix_time_from_system() * 1000)
	return "%012x%s" % [now, _crypto.generate_random_bytes(12).hex_encode()]
