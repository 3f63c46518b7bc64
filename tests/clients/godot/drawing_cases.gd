extends "suite.gd"

const Art = preload("res://demos/art.gd")

const NEIGHBOR_OFFSETS: Dictionary = {
	TileSet.CELL_NEIGHBOR_TOP_SIDE: Vector2i(0, -1),
	TileSet.CELL_NEIGHBOR_RIGHT_SIDE: Vector2i(1, 0),
	TileSet.CELL_NEIGHBOR_BOTTOM_SIDE: Vector2i(0, 1),
	TileSet.CELL_NEIGHBOR_LEFT_SIDE: Vector2i(-1, 0),
	TileSet.CELL_NEIGHBOR_TOP_RIGHT_CORNER: Vector2i(1, -1),
	TileSet.CELL_NEIGHBOR_BOTTOM_RIGHT_CORNER: Vector2i(1, 1),
	TileSet.CELL_NEIGHBOR_BOTTOM_LEFT_CORNER: Vector2i(-1, 1),
	TileSet.CELL_NEIGHBOR_TOP_LEFT_CORNER: Vector2i(-1, -1),
}


func cells_follow_a_walk_and_a_teleport_to_the_edge_of_int32() -> void:
	var world: TerraneWorld = add_world({"recipe": "wide", "draw_distance": Vector2i(30, 20)})
	await _assert_cells_match(world)
	for step: int in 60:
		world.follow.position += Vector2(-80, 48)
		await process_frame
	await _assert_cells_match(world)
	for tile: Vector2i in [Vector2i(2147483600, -2147483600), Vector2i(-2147483600, 70_000)]:
		world.teleport(tile)
		assert_equal(world.global_to_tile(world.follow.position), tile)
		assert_equal(world.follow.position.length() < 2000)
		await _assert_cells_match(world)


func a_long_walk_moves_the_origin_with_no_gap() -> void:
	var world: TerraneWorld = add_world({"recipe": "wide", "draw_distance": Vector2i(30, 20)})
	var offsets: Array = record_signal(world.origin_shifted)
	world.teleport(Vector2i(-TerraneWorld.MAX_ORIGIN_DISTANCE, 5))
	await wait_until(world.is_complete)
	assert_equal(offsets, [])
	world.follow.position.x -= 16
	var before: Vector2 = world.follow.position
	await wait_until(func() -> bool: return not offsets.is_empty())
	assert_equal(world.follow.position, before + offsets[0])
	assert_equal(
		world.global_to_tile(world.follow.position),
		Vector2i(-TerraneWorld.MAX_ORIGIN_DISTANCE - 1, 5)
	)
	assert_equal(_count_wrong_cells(world), 0)


func autotiles_match_their_neighbors_across_chunks_and_edits() -> void:
	var world: TerraneWorld = add_saved_world(
		{"draw_distance": Vector2i(40, 40)}, {"Ground": _create_blob_tile_set()}
	)
	await world.described
	world.teleport(Vector2i(0, 320))
	await wait_until(world.is_complete)
	assert_equal(_count_masks(world) > 10)
	var rng: RandomNumberGenerator = RandomNumberGenerator.new()
	rng.seed = 1
	var random_edit: TerraneEdit = TerraneEdit.new()
	for y: int in range(296, 344):
		for x: int in range(-24, 24):
			random_edit.set_tile("ground", Vector2i(x, y), "stone" if rng.randf() < 0.7 else "air")
	var markers: Array[Vector2i] = [  # One per chunk, to detect when all are patched.
		Vector2i(-30, 290), Vector2i(30, 290), Vector2i(-30, 350), Vector2i(30, 350)
	]
	for marker: Vector2i in markers:
		random_edit.set_tile("ground", marker, "door")
	world.edit(random_edit)
	for marker: Vector2i in markers:
		await wait_until(func() -> bool: return world.get_tile("ground", marker).name == "door")
	await wait_until(world.is_complete)
	assert_equal(_count_masks(world), 47)
	var flipped: String = "air" if world.get_tile("ground", Vector2i(0, 320)).solid else "stone"
	world.set_tile("ground", Vector2i(0, 320), flipped)
	await world.tile_changed
	await wait_until(world.is_complete)
	assert_equal(_count_masks(world), 47)


func zero_frame_budget_still_draws_every_cell() -> void:
	var slow: Dictionary = {"recipe": "wide", "draw_distance": Vector2i(30, 20), "frame_budget": 0.0}
	var world: TerraneWorld = add_world(slow)
	await world.connected
	for step: int in 40:
		world.follow.position.x += 48
		await process_frame
	await _assert_cells_match(world)


func variants_follow_their_probability() -> void:
	var tiles: TileSet = Art.create_tile_set(Vector2i(16, 16))
	var image: Image = Art.create_blank_image(Vector2i(16, 16))
	Art.add_tiles(tiles, "ground.sand, grass", [image, image])[1].probability = 0.25
	var world: TerraneWorld = add_world({"recipe": "wide"}, {"Ground": tiles})
	await wait_until(world.is_complete)
	var ground: TileMapLayer = world.get_node("Ground")
	var rare: float = ground.get_used_cells_by_id(-1, Vector2i(1, 0)).size()
	assert_equal(absf(rare / ground.get_used_cells().size() - 0.2) < 0.02)


func documented_camera_example_moves() -> void:
	var script: GDScript = load("res://docs_camera.gd")
	var camera: Camera2D = script.new()
	root.add_child(camera)
	var world: TerraneWorld = add_world({"recipe": "wide", "follow": camera})
	await wait_until(world.is_complete)
	Input.action_press("ui_right")
	var goal: int = world.description.spawn.x + 10
	await wait_until(func() -> bool: return world.global_to_tile(camera.position).x > goal)


## godot_test.py checks the warnings of this case and the next.
func world_under_the_followed_node_warns() -> void:
	var world: TerraneWorld = add_world({"name": "World"})
	world.follow.name = "Camera"
	world.reparent(world.follow)
	world.start()


func unmapped_names_warn() -> void:
	var tiles: TileSet = Art.create_tile_set(Vector2i(16, 16))
	Art.add_tiles(tiles, "rock", [Art.create_blank_image(Vector2i(16, 16))])
	await wait_until(add_world({"recipe": "wide"}, {"Things": tiles, "Roof": tiles}).is_complete)


func _assert_cells_match(world: TerraneWorld) -> void:
	await wait_until(world.is_complete)
	assert_equal(_count_wrong_cells(world), 0)
	var ground: TileMapLayer = world.get_node("ground")
	assert_equal(ground.get_used_rect().get_area() <= 112 * 96)


func _count_wrong_cells(world: TerraneWorld) -> int:
	var wrong_count: int = 0
	var center: Vector2i = world.global_to_tile(world.follow.position)
	for layer: TileMapLayer in world.get_children():
		for y: int in range(-20, 21):
			for x: int in range(-30, 31):
				var tile: TerraneTile = world.get_tile(layer.name, center + Vector2i(x, y))
				var data: TileData = layer.get_cell_tile_data(center + Vector2i(x, y) - world.origin)
				var drawn_name: String = data.get_custom_data("terrane") if data else ""
				wrong_count += int(drawn_name != (tile.name if tile.color.a > 0 else ""))
	return wrong_count


## Returns the 47 tiles of a match-corners-and-sides terrain, mapped to the solid tiles.
func _create_blob_tile_set() -> TileSet:
	var tiles: TileSet = Art.create_tile_set(Vector2i(16, 16))
	tiles.add_terrain_set()
	tiles.add_terrain(0)
	var names: String = "stone coal_ore iron_ore brick dirt"
	for mask: int in 256:
		var offsets: Array[Vector2i] = []
		for index: int in 8:
			if mask & 1 << index:
				offsets.append(NEIGHBOR_OFFSETS.values()[index])
		if offsets.all(func(step: Vector2i) -> bool: return _is_connected(step, offsets.has)):
			var image: Image = Art.create_blank_image(Vector2i(16, 16))
			var data: TileData = Art.add_tiles(tiles, names, [image])[0]
			data.terrain_set = 0
			data.terrain = 0
			for step: Vector2i in offsets:
				var neighbor: TileSet.CellNeighbor = NEIGHBOR_OFFSETS.find_key(step)
				data.set_terrain_peering_bit(neighbor, 0)
	assert_equal(tiles.get_source_count(), 47)
	return tiles


func _is_connected(step: Vector2i, is_filled: Callable) -> bool:
	var needed: Array[Vector2i] = [step, Vector2i(step.x, 0), Vector2i(0, step.y)]
	return needed.all(func(at: Vector2i) -> bool: return at == Vector2i.ZERO or is_filled.call(at))


## Checks every cell around tile 0,320, and returns the number of distinct tiles used.
func _count_masks(world: TerraneWorld) -> int:
	var ground: TileMapLayer = world.get_node("Ground")
	var used: Dictionary = {}
	var wrong_count: int = 0
	for cell: Vector2i in ground.get_used_cells():
		if not Rect2i(-38, 282, 76, 76).has_point(cell):
			continue
		used[ground.get_cell_source_id(cell)] = true
		var is_solid: Callable = func(step: Vector2i) -> bool:
			return world.get_tile("ground", cell + step).solid
		for neighbor: TileSet.CellNeighbor in NEIGHBOR_OFFSETS:
			var step: Vector2i = NEIGHBOR_OFFSETS[neighbor]
			var drawn: bool = ground.get_cell_tile_data(cell).get_terrain_peering_bit(neighbor) == 0
			wrong_count += int(drawn != _is_connected(step, is_solid))
	assert_equal(wrong_count, 0)
	return used.size()
