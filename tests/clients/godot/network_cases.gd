extends "suite.gd"

const WatchSocket = preload("res://addons/terrane/internal/watch_socket.gd")


func default_buffer_handles_radius_8_a_teleport_and_a_stalled_game() -> void:
	WatchSocket.buffer_bytes = WebSocketPeer.new().inbound_buffer_size
	assert_equal(WatchSocket.buffer_bytes, 65535)
	var world: TerraneWorld = add_world({"view_radius": 8, "draw_distance": Vector2i.ZERO})
	var disconnects: Array = record_signal(world.disconnected)
	var loaded: Array = record_signal(world.chunk_loaded)
	var unloaded: Array = record_signal(world.chunk_unloaded)
	await wait_until(world.is_complete)
	assert_equal(loaded.size(), 289)
	world.teleport(Vector2i(5000, 5000))
	await wait_until(func() -> bool: return loaded.size() > 289)
	OS.delay_msec(500)
	world.teleport(Vector2i(-64_000, 640))
	await wait_until(world.is_complete)
	assert_equal(loaded.size() - unloaded.size(), 289)
	assert_equal(world.get_chunk(Vector2i(-1008, 18)) != null)
	assert_equal(disconnects, [])


func default_buffer_handles_a_burst_of_patches() -> void:
	WatchSocket.buffer_bytes = 65535
	var watcher: TerraneWorld = add_saved_world()
	var editor: TerraneWorld = add_saved_world()
	var disconnects: Array = record_signal(watcher.disconnected)
	await wait_until(watcher.is_complete)
	watcher.set_process(false)
	var corner: Vector2i = watcher.description.spawn
	for row: int in 40:
		var edit: TerraneEdit = TerraneEdit.new()
		for column: int in 100:
			edit.set_tile("background", corner + Vector2i(column, row), "brick_wall")
		assert_equal(await wait_for_result(editor.edit(edit)), "ok")
	watcher.set_process(true)
	var last: Vector2i = corner + Vector2i(99, 39)
	await wait_until(func() -> bool: return watcher.get_tile("background", last).name == "brick_wall")
	assert_equal(disconnects, [])


func oversized_chunk_requires_the_larger_buffer() -> void:
	var editor: TerraneWorld = add_saved_world()
	await wait_until(editor.is_complete)
	var area: Rect2i = Rect2i(editor.description.spawn + Vector2i.UP, Vector2i.ONE)
	var data: PackedByteArray = Crypto.new().generate_random_bytes(8192)
	var edit: TerraneEdit = TerraneEdit.new()
	for count: int in 30:
		edit.add_object("chest", area, data)
	assert_equal(await wait_for_result(editor.edit(edit)), "ok")
	var late_joiner: TerraneWorld = add_saved_world()
	var disconnects: Array = record_signal(late_joiner.disconnected)
	await wait_until(late_joiner.is_complete)
	assert_equal(late_joiner.get_objects(area).size(), 30)
	assert_equal(late_joiner.get_objects(area)[29].data, data)
	assert_equal(disconnects, [])

	WatchSocket.buffer_bytes = 65535
	var cause: TerraneError = await add_saved_world().failed
	assert_equal(cause.message, "a message exceeds the buffer of 65535 bytes")


func an_object_on_a_border_signals_once_for_each_change() -> void:
	var world: TerraneWorld = add_saved_world()
	await wait_until(world.is_complete)
	var added: Array = record_signal(world.object_added)
	var changed: Array = record_signal(world.object_changed)
	var removed: Array = record_signal(world.object_removed)
	var corner: Vector2i = world.description.chunk_of(world.description.spawn) * 64
	var area: Rect2i = Rect2i(corner - Vector2i.ONE, Vector2i(2, 2))
	var add_edit: TerraneEdit = world.edit(TerraneEdit.new().add_object("chest", area))
	assert_equal(await wait_for_result(add_edit), "ok")
	await wait_until(func() -> bool: return not added.is_empty())
	var chest: TerraneObject = added[0]
	assert_equal(
		[chest.id, chest.area, chest.revision], [add_edit.added_objects[0], area, add_edit.revision]
	)

	assert_equal(
		await wait_for_result(world.edit(TerraneEdit.new().change_object(chest, area, [7]))), "ok"
	)
	assert_equal(await wait_for_result(world.edit(TerraneEdit.new().remove_object(chest))), "aborted")
	await wait_until(func() -> bool: return not changed.is_empty())
	chest = changed[0]
	assert_equal(chest.data, PackedByteArray([7]))
	assert_equal(await wait_for_result(world.edit(TerraneEdit.new().remove_object(chest))), "ok")
	await wait_until(func() -> bool: return not removed.is_empty())
	assert_equal([added.size(), changed.size(), removed.size()], [1, 1, 1])


func restart_keeps_the_chunks_and_sends_their_hashes() -> void:
	var world: TerraneWorld = add_saved_world({"view_radius": 8})
	await wait_until(world.is_complete)
	var loaded: Array = record_signal(world.chunk_loaded)
	var unloaded: Array = record_signal(world.chunk_unloaded)
	var spawn: Vector2i = world.description.spawn
	request_server_action("kill")
	await wait_until(func() -> bool: return not world.is_live())
	assert_equal(world.get_tile("ground", spawn).name, "air")
	request_server_action("start")
	request_server_action("edit --tile=%d,%d=brick" % [spawn.x, spawn.y])
	await world.connected
	assert_equal(world._connection.watch_state._offered_chunks.size() > 150)
	await wait_until(world.is_complete)
	assert_equal(world.get_tile("ground", spawn).name, "brick")
	assert_equal([loaded.size(), unloaded.size()], [1, 0])


func unresponsive_server_times_out_and_the_edit_applies_once() -> void:
	WatchSocket.heartbeat_seconds = 1
	var world: TerraneWorld = add_saved_world()
	await wait_until(world.is_complete)
	request_server_action("suspend")
	var area: Rect2i = Rect2i(world.description.spawn + Vector2i.UP, Vector2i.ONE)
	var edit: TerraneEdit = world.edit(TerraneEdit.new().add_object("chest", area))
	var cause: TerraneError = await world.disconnected
	assert_equal(cause.message, "the server has sent nothing for 3 seconds")
	request_server_action("resume")
	assert_equal(await wait_for_result(edit), "ok")
	await wait_until(func() -> bool: return not world.get_objects(area).is_empty())
	assert_equal([edit.revision, world.get_objects(area).size()], [1, 1])


## godot_test.py checks the warnings.
func each_outage_warns_once() -> void:
	var world: TerraneWorld = add_saved_world()
	var attempts: Array = record_signal(world._connection.lost)
	for outage: int in 2:
		await wait_until(world.is_complete)
		attempts.clear()
		request_server_action("kill")
		await wait_until(func() -> bool: return attempts.size() > 2)
		request_server_action("start")


func updated_recipe_is_described_and_drawn() -> void:
	var world: TerraneWorld = add_saved_world()
	await wait_until(world.is_complete)
	assert_equal(world.description.find_layer("ground").bytes_per_tile, 1)
	request_server_action("update")
	await world.described
	await wait_until(world.is_complete)
	assert_equal(world.description.find_layer("ground").bytes_per_tile, 2)
	var ground: TileMapLayer = world.get_node("ground")
	assert_equal(ground.get_cell_source_id(world.description.spawn - world.origin), -1)
	assert_equal(
		await wait_for_result(world.set_tile("ground", world.description.spawn, "ruby")), "ok"
	)
	await wait_until(func() -> bool: return ground.get_cell_source_id(world.description.spawn) >= 0)


func deleted_world_fails_permanently() -> void:
	var world: TerraneWorld = add_saved_world()
	await wait_until(world.is_complete)
	request_server_action("delete")
	var cause: TerraneError = await world.failed
	assert_equal([cause.code, world.is_live()], ["not_found", false])
	assert_equal(await wait_for_result(world.set_tile("ground", Vector2i.ZERO, "air")), "not_found")


func invalid_configuration_and_edits_report_their_cause() -> void:
	var invalid_properties: Dictionary = {
		"must be a URL": {"server": "ftp://127.0.0.1"},
		"too short": {"server": "http://pi:8080"},
		"printable ASCII": {"token": "a\r\nb: c"},
		"sea_level": {"settings": {"sea_level": 7}},
		"token": {"saved_world": Options.get_text("world")},
	}
	for expected_text: String in invalid_properties:
		var properties: Dictionary = invalid_properties[expected_text]
		var cause: TerraneError = await add_world(properties).failed
		assert_equal(cause.message.contains(expected_text))
	var pasted: Dictionary = {
		"server": " %s/ " % Options.get_text("server"), "token": Options.get_text("token") + "\n"
	}
	var world: TerraneWorld = add_saved_world(pasted)
	assert_equal(
		await wait_for_result(world.set_tile("ground", Vector2i.ZERO, "cheese")), "invalid_argument"
	)
	assert_equal(
		await wait_for_result(world.set_tile("floor", Vector2i.ZERO, "air")), "invalid_argument"
	)
	assert_equal(
		await wait_for_result(world.set_tile("ground", Vector2i(0, -1), "air")), "out_of_range"
	)


func documented_edit_example_digs() -> void:
	var example: GDScript = load("res://docs_example.gd")
	var game: Node2D = example.new()
	var world: TerraneWorld = TerraneWorld.new()
	world.name = "TerraneWorld"
	world.server = Options.get_text("server")
	world.autostart = false
	game.add_child(world)
	root.add_child(game)
	game.call("join", Options.get_text("world"), Options.get_text("token"))
	game.call("dig", Vector2.ZERO)  # No-op: the world is not loaded yet.
	await wait_until(world.is_complete)
	var below: Vector2i = world.description.spawn + Vector2i.DOWN
	assert_equal(world.get_tile("ground", below).solid)
	game.call("dig", world.tile_to_global(below))
	await wait_until(func() -> bool: return world.get_tile("ground", below).name == "air")


func a_handler_may_stop_the_world() -> void:
	var world: TerraneWorld = add_saved_world()
	world.chunk_loaded.connect(world.stop.unbind(1), CONNECT_ONE_SHOT)
	await wait_until(func() -> bool: return world.chunk_loaded.get_connections().is_empty())
	assert_equal(world.description, null)
	world.start()
	await wait_until(world.is_complete)
	var edit: TerraneEdit = world.set_tile("ground", Vector2i.ZERO, "dirt")
	world.stop.call_deferred()
	assert_equal(await wait_for_result(edit), "canceled")
	world.start()
	world.queue_free()
	assert_equal(await wait_for_result(world.set_tile("ground", Vector2i.ZERO, "dirt")), "canceled")
