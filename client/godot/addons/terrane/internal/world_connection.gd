extends RefCounted
## Feeds a WatchState: describes the world, watches it, and repeats both after a lost connection.

## The description was received for the first time, or the recipe was updated.
signal described
signal went_live
signal lost(cause: TerraneError)
signal failed(cause: TerraneError)

const Backoff = preload("backoff.gd")
const EditQueue = preload("edit_queue.gd")
const Endpoint = preload("endpoint.gd")
const RpcClient = preload("rpc_client.gd")
const TimeBudget = preload("time_budget.gd")
const WatchSocket = preload("watch_socket.gd")
const WatchState = preload("watch_state.gd")

var watch_state: WatchState = WatchState.new()
var edits: EditQueue
var live: bool = false
## Non-null after a permanent failure or [method stop].
var failure: TerraneError

var _endpoint: Endpoint
var _world: Dictionary
var _describe_client: RpcClient
var _socket: WatchSocket
var _backoff: Backoff = Backoff.new()
var _precondition_error: TerraneError  # Permanent, unless the fingerprint has changed.


## [param world] is a WorldRef.
func _init(url: String, token: String, world: Dictionary) -> void:
	_endpoint = Endpoint.new(url, token, world)
	_world = world
	_describe_client = RpcClient.new(_endpoint)
	edits = EditQueue.new(_endpoint, world)


func poll(budget: TimeBudget) -> void:
	if failure != null or _backoff.is_waiting():
		return
	var error: TerraneError = _poll_watch(budget) if _socket else _poll_describe()
	if error == null or failure != null:
		return
	if error.is_worth_retrying():
		_disconnect()
		_backoff.start_delay(error)
		lost.emit(error)
	else:
		stop(error)
		failed.emit(error)


func stop(cause: TerraneError) -> void:
	_disconnect()
	failure = cause
	edits.fail_all(cause)


func _disconnect() -> void:
	live = false
	_socket = null
	_describe_client.close()
	edits.interrupt()


func _poll_describe() -> TerraneError:
	if not _describe_client.busy:
		var endpoint_error: TerraneError = _endpoint.validate()
		if endpoint_error != null:
			return endpoint_error
		_describe_client.start("DescribeWorld", {"world": _world})
	if not _describe_client.poll():
		return null
	_describe_client.close()
	if _describe_client.error != null:
		return _describe_client.error
	if not _describe_client.response.has("world"):
		return TerraneError.new("unimplemented", "the response is not from Terrane")
	var json: Dictionary = _describe_client.response["world"]
	var world: TerraneDescription = TerraneDescription.new(json)
	var previous: TerraneDescription = watch_state.world
	var changed: bool = previous == null or world.fingerprint != previous.fingerprint
	if _precondition_error != null and not changed:
		return _precondition_error
	_precondition_error = null
	watch_state.restart(world)
	# Pin the fingerprint, so that the tiles match the description.
	_socket = WatchSocket.new(_endpoint, _world.merged({"fingerprint": world.fingerprint}))
	if changed:
		described.emit()
	return null


# A signal handler may call stop() at any point, which clears _socket.
func _poll_watch(budget: TimeBudget) -> TerraneError:
	var watch_error: TerraneError = _socket.poll()
	if watch_error != null and watch_error.code == "failed_precondition":
		_precondition_error = watch_error
		return TerraneError.new("unavailable", watch_error.message)
	if watch_error != null:
		return watch_error
	if not live and _socket.has_response():
		live = true
		_backoff.reset()
		went_live.emit()
	if live:
		edits.poll(watch_state.world)
	while _socket and (watch_state.has_steps() or _socket.has_response()) and budget.can_start():
		if watch_state.has_steps():
			watch_state.run_step()
		else:
			watch_state.enqueue_response(_socket.take_response())
		if watch_state.error != null:
			return watch_state.error
	if _socket and _socket.can_send():
		var request: Dictionary = watch_state.take_request()
		if _socket and not request.is_empty():
			_socket.send(request)
	return null
