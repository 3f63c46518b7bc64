extends RefCounted
## The objects of all loaded chunks, deduplicated by id.

signal added(object: TerraneObject)
signal changed(object: TerraneObject)
signal removed(object: TerraneObject)

## The latest copy of each object. Chunks are patched separately, so their copies may differ.
var latest_by_id: Dictionary = {}

var _reference_counts: Dictionary = {}  # Per id, the number of chunks that contain it.


func put(chunk: TerraneChunk, object: TerraneObject) -> void:
	if not chunk.objects.has(object.id):
		_reference_counts[object.id] = _reference_counts.get(object.id, 0) + 1
	chunk.objects[object.id] = object
	var current: TerraneObject = latest_by_id.get(object.id)
	if current == null:
		latest_by_id[object.id] = object
		added.emit(object)
	elif _should_replace(object, current):
		latest_by_id[object.id] = object
		changed.emit(object)


func remove(chunk: TerraneChunk, id: int) -> void:
	if not chunk.objects.erase(id):
		return
	_reference_counts[id] -= 1
	if _reference_counts[id] == 0:
		var object: TerraneObject = latest_by_id[id]
		_reference_counts.erase(id)
		latest_by_id.erase(id)
		removed.emit(object)


## An older revision wins if no other chunk has the object: the world was restored from a backup.
func _should_replace(object: TerraneObject, current: TerraneObject) -> bool:
	if _reference_counts[object.id] == 1:
		return object.revision != current.revision
	return object.revision > current.revision
