class_name TerraneObject
extends RefCounted
## An entity placed on the tiles, such as a chest. A change creates a new instance with the same
## [member id].

const ProtoJson = preload("internal/proto_json.gd")

var id: int
var kind: String
## In world tile coordinates.
var area: Rect2i
## 0 until it is edited.
var revision: int
## Opaque game-defined data.
var data: PackedByteArray


func _init(json: Dictionary) -> void:
	id = ProtoJson.read_int64(json, "id")
	kind = json["kind"]
	area = Rect2i(ProtoJson.read_vector(json), ProtoJson.read_vector(json, "width", "height"))
	revision = ProtoJson.read_int64(json, "revision")
	data = ProtoJson.read_bytes(json, "data")
