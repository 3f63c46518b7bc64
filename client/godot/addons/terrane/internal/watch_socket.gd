extends RefCounted
## One Watch call, as JSON on a WebSocket.

const Endpoint = preload("endpoint.gd")
const IdleTimer = preload("idle_timer.gd")
const ProtoJson = preload("proto_json.gd")

## The server counts binary protobuf bytes, and JSON is up to five times larger. This window
## therefore fits even WebSocketPeer's default buffer of 65,535 bytes.
const WINDOW_BYTES: int = 12 << 10
## Small, because each message is parsed within one frame.
const MAX_MESSAGE_BYTES: int = 2 << 10
## Close codes.
const MESSAGE_TOO_BIG: int = 1009
const CLOSE_CODE_BASE: int = 4000

## A chunk is never split, even if it exceeds the window: with 256 KiB of objects its JSON can
## exceed 1 MB. Tests lower both variables.
static var buffer_bytes: int = (2 << 20) - 1
static var heartbeat_seconds: int = 5

var _peer: WebSocketPeer = WebSocketPeer.new()
var _idle_timer: IdleTimer = IdleTimer.new()
var _pending_start: Dictionary
var _has_opened: bool = false


func _init(endpoint: Endpoint, world: Dictionary) -> void:
	_pending_start = {
		"world": world,
		"token": endpoint.token,
		"windowBytes": WINDOW_BYTES,
		"maxMessageBytes": MAX_MESSAGE_BYTES,
		"heartbeatSeconds": heartbeat_seconds,
	}
	_peer.inbound_buffer_size = buffer_bytes
	_peer.outbound_buffer_size = buffer_bytes
	_peer.connect_to_url(endpoint.get_socket_url())


## Returns the error that ended the call, or null while it is open.
func poll() -> TerraneError:
	_peer.poll()
	_has_opened = _has_opened or _peer.get_ready_state() == WebSocketPeer.STATE_OPEN
	if _peer.get_ready_state() != WebSocketPeer.STATE_CLOSED:
		if has_response():
			_idle_timer.reset()
		return _idle_timer.check_timeout(2 * heartbeat_seconds + 1)
	var code: int = _peer.get_close_code()
	var status: int = code - CLOSE_CODE_BASE
	if status > 0 and status < TerraneError.CODES.size():
		var reason: String = _peer.get_close_reason()
		var cause: TerraneError = TerraneError.new(TerraneError.CODES[status], reason)
		cause.read_retry_delay(reason)
		return cause
	# Godot closed the socket itself. A retry would receive the same message, so fail permanently.
	if code == MESSAGE_TOO_BIG:
		var message: String = "a message exceeds the buffer of %d bytes" % _peer.inbound_buffer_size
		return TerraneError.new("out_of_range", message)
	if not _has_opened:
		return TerraneError.new("unavailable", "the server or its proxy rejected the WebSocket")
	return TerraneError.new("unavailable", "the connection was lost")


func has_response() -> bool:
	return _peer.get_available_packet_count() > 0


func take_response() -> Dictionary:
	return ProtoJson.parse_object(_peer.get_packet())


func can_send() -> bool:
	return (
		_peer.get_ready_state() == WebSocketPeer.STATE_OPEN
		and _peer.get_current_outbound_buffered_amount() == 0
	)


func send(request: Dictionary) -> void:
	if not _pending_start.is_empty():
		request["start"] = _pending_start
		_pending_start = {}
	_peer.send_text(JSON.stringify(request, "", false))
