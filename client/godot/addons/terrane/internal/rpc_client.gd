extends RefCounted
## Makes unary Connect calls, one at a time, on a keep-alive connection.

const Endpoint = preload("endpoint.gd")
const IdleTimer = preload("idle_timer.gd")
const ProtoJson = preload("proto_json.gd")

const TIMEOUT_SECONDS: int = 30
const ERROR_FORMATS: Dictionary = {
	HTTPClient.STATUS_CANT_RESOLVE: "cannot resolve the host of %s",
	HTTPClient.STATUS_CONNECTION_ERROR: "%s closed the connection, or is not the HTTP port",
	HTTPClient.STATUS_TLS_HANDSHAKE_ERROR: "%s has no TLS, or a certificate that is not trusted",
}
## Connect's mapping, for a response without a code. With status 200, it was truncated. Any other
## status is "unknown".
const CODES_BY_STATUS: Dictionary = {
	200: "unavailable",
	400: "internal",
	401: "unauthenticated",
	403: "permission_denied",
	404: "unimplemented",
	429: "unavailable",
	502: "unavailable",
	503: "unavailable",
	504: "unavailable",
}

var busy: bool = false
## The result of the last call: [member response] is valid if [member error] is null.
var error: TerraneError
var response: Dictionary

var _endpoint: Endpoint
var _http: HTTPClient = HTTPClient.new()
var _idle_timer: IdleTimer = IdleTimer.new()
var _method: String
var _pending_body: PackedByteArray
var _response_body: PackedByteArray


func _init(endpoint: Endpoint) -> void:
	_endpoint = endpoint


func start(method: String, request: Dictionary) -> void:
	busy = true
	_method = method
	_pending_body = JSON.stringify(request).to_utf8_buffer()
	_response_body = []
	_idle_timer.reset()
	_http.poll()  # Detects whether the server closed the idle connection.
	if _http.get_status() != HTTPClient.STATUS_CONNECTED:
		var tls: TLSOptions = TLSOptions.client() if _endpoint.secure else null
		_http.connect_to_host(_endpoint.host.lstrip("[").rstrip("]"), _endpoint.port, tls)


## Advances the call. Returns true if it finished during this poll.
func poll() -> bool:
	if not busy:
		return false
	_http.poll()
	match _http.get_status():
		HTTPClient.STATUS_RESOLVING, HTTPClient.STATUS_CONNECTING, HTTPClient.STATUS_REQUESTING:
			pass
		HTTPClient.STATUS_CONNECTED when not _pending_body.is_empty():
			_send()
		HTTPClient.STATUS_CONNECTED:
			return _finish()
		HTTPClient.STATUS_BODY:
			_response_body.append_array(_http.read_response_body_chunk())
			if _http.get_status() != HTTPClient.STATUS_BODY:
				return _finish()
		var status:
			var error_format: String = ERROR_FORMATS.get(status, "cannot reach the server at %s")
			var address: String = "%s:%d" % [_endpoint.host, _endpoint.port]
			return _fail(TerraneError.new("unavailable", error_format % address))
	var timeout_error: TerraneError = _idle_timer.check_timeout(TIMEOUT_SECONDS)
	return timeout_error != null and _fail(timeout_error)


## Closes the connection and abandons any call in progress.
func close() -> void:
	busy = false
	_http.close()


func _send() -> void:
	var headers: PackedStringArray = ["content-type: application/json"]
	headers.append("terrane-world: " + _endpoint.routing_key)
	if _endpoint.token:
		headers.append("authorization: Bearer " + _endpoint.token)
	_http.request_raw(HTTPClient.METHOD_POST, _endpoint.path + _method, headers, _pending_body)
	_pending_body = []
	_http.poll()


func _finish() -> bool:
	busy = false
	error = null
	response = ProtoJson.parse_object(_response_body)
	var status: int = _http.get_response_code()
	if status == 200 and not response.is_empty():
		return true
	var code: String = str(response.get("code"))
	if code not in TerraneError.CODES:
		var message: String = "the response (HTTP status %d) is not from Terrane" % status
		return _fail(TerraneError.new(str(CODES_BY_STATUS.get(status, "unknown")), message))
	var cause: TerraneError = TerraneError.new(code, str(response.get("message", "")))
	cause.read_retry_delay(_response_body.get_string_from_utf8())
	return _fail(cause)


func _fail(cause: TerraneError) -> bool:
	error = cause
	if cause.is_worth_retrying():
		close()
	return true
