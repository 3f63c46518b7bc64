extends RefCounted
## Helpers for protobuf's JSON mapping, which omits default values and encodes 64-bit integers and
## bytes as strings.


static func read_vector(json: Dictionary, x_field: String = "x", y_field: String = "y") -> Vector2i:
	var x: int = json.get(x_field, 0)
	var y: int = json.get(y_field, 0)
	return Vector2i(x, y)


static func read_int64(json: Dictionary, field: String) -> int:
	var digits: String = json.get(field, "0")
	return digits.to_int()


static func read_bytes(json: Dictionary, field: String) -> PackedByteArray:
	var text: String = json.get(field, "")
	return Marshalls.base64_to_raw(text) if text else PackedByteArray()


static func encode_bytes(data: PackedByteArray) -> String:
	return Marshalls.raw_to_base64(data) if data else ""


static func encode_area(rect: Rect2i) -> Dictionary:
	return {"x": rect.position.x, "y": rect.position.y, "width": rect.size.x, "height": rect.size.y}


## Empty unless [param utf8] is a JSON object.
static func parse_object(utf8: PackedByteArray) -> Dictionary:
	var json: JSON = JSON.new()
	if json.parse(utf8.get_string_from_utf8()) == OK and json.data is Dictionary:
		return json.data
	return {}


static func floor_divide(a: Vector2i, b: Vector2i) -> Vector2i:
	return Vector2i(floori(float(a.x) / b.x), floori(float(a.y) / b.y))
