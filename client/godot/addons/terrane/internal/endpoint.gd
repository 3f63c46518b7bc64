extends RefCounted
## A parsed server URL, with the token and routing key for one world.

const MAX_KEY_BYTES: int = 64
## HTTPClient rejects shorter host names.
const MIN_HOST_LENGTH: int = 4

## Empty unless the URL is a valid HTTP or HTTPS URL.
var host: String
var port: int
var secure: bool
## The path prefix, to which a method name is appended.
var path: String
var token: String
## The key that a proxy hashes to route the world to one replica.
var routing_key: String


## [param world] is a WorldRef.
func _init(url: String, p_token: String, world: Dictionary) -> void:
	token = p_token.strip_edges()
	routing_key = _compute_routing_key(world)
	var pattern: String = r"^(?i)(?:http(s?)://)?(\[[\da-f:.]+\]|[\w.-]+)(?::(\d{1,5}))?(/[!-~]*)?$"
	var parts: RegExMatch = RegEx.create_from_string(pattern).search(url.strip_edges())
	if parts == null:
		return
	secure = not parts.get_string(1).is_empty()
	host = parts.get_string(2).replace("[::1]", "[::0001]")  # Pad to MIN_HOST_LENGTH.
	port = parts.get_string(3).to_int() if parts.get_string(3) else (443 if secure else 80)
	path = parts.get_string(4).trim_suffix("/") + "/terrane.v1.ChunkService/"


## Returns an error if the URL or the token is invalid, or else null.
func validate() -> TerraneError:
	if host.is_empty() or port > 65535:
		var message: String = "the server must be a URL such as http://127.0.0.1:8080"
		return TerraneError.new("invalid_argument", message)
	if host.length() < MIN_HOST_LENGTH:
		var message: String = '"%s" is too short a host name for Godot; add its domain' % host
		return TerraneError.new("invalid_argument", message)
	if RegEx.create_from_string("[^ -~]").search(token):
		return TerraneError.new("invalid_argument", "token must contain only printable ASCII")
	return null


func get_socket_url() -> String:
	return "%s://%s:%d%sWatch?world=%s" % ["wss" if secure else "ws", host, port, path, routing_key]


static func _compute_routing_key(world: Dictionary) -> String:
	var text: String = world.get("name", world.get("code", world.get("seed", "")))
	var key: String = ""
	for byte: int in text.to_utf8_buffer().slice(0, MAX_KEY_BYTES):
		# uri_encode() does not escape the tilde (126).
		key += char(byte).uri_encode() if byte > 0 and byte < 126 else "%%%02X" % byte
	return key
