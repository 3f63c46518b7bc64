extends "suite.gd"
## With --screenshot=FILE and a display, each case saves a screenshot.

const Runner = preload("res://demos/runner/runner.gd")


func runner_autoplay_collects_coins_until_a_key_disables_it() -> void:
	var runner: Runner = await _start_demo("Run")
	await wait_until(func() -> bool: return runner.crashed or runner.tile.x >= 200)
	assert_equal([runner.crashed, runner.coins >= 200], [false, true])
	await wait_until(func() -> bool: return runner._move == "jump" and runner._move_remaining < 1.9)
	await _save_screenshot()
	_set_key(KEY_Z, true)
	await wait_until(func() -> bool: return runner.crashed)
	assert_equal(runner.tile.x < 300)


func two_players_dig_and_each_sees_the_others_tunnel() -> void:
	var sandbox: Node = await _start_demo("Dig")
	var left: SandboxView = sandbox.get_node("Left")
	var right: SandboxView = sandbox.get_node("Right")
	await wait_until(func() -> bool: return left.miner.is_on_floor() and right.miner.is_on_floor())
	var spawn: Vector2i = left.world.description.spawn
	await _hold_keys(right, [KEY_RIGHT, KEY_ENTER], spawn, Vector2i(9, 0))
	await _hold_keys(right, [KEY_DOWN], spawn, Vector2i(0, 3))
	await _hold_keys(right, [KEY_RIGHT, KEY_ENTER], spawn, Vector2i(12, 0))
	for step: int in range(1, 6):
		await _hold_keys(left, [KEY_S], spawn, Vector2i(0, step))
		await _hold_keys(left, [KEY_D, KEY_F], spawn, Vector2i(step - 1, 0))
	for view: SandboxView in [left, right]:
		var hole: Vector2i = _get_player_tile(view.partner)
		var ground: TileMapLayer = view.world.get_node("Ground")
		await wait_until(func() -> bool: return ground.get_cell_source_id(hole) == -1)
		assert_equal(view.miner.dug_counts.is_empty(), false)
	await _save_screenshot()


func _start_demo(title: String) -> Node:
	change_scene_to_file("res://demos/menu.tscn")
	await wait_until(func() -> bool: return current_scene != null)
	for button: Button in current_scene.find_children("", "Button", false, false):
		if button.text == title:
			button.pressed.emit()
			break
	await wait_until(func() -> bool: return current_scene != null and current_scene.name != "Menu")
	return current_scene


## Holds keys until the player is [param distance] from [param spawn], along one axis.
func _hold_keys(view: SandboxView, keys: Array[Key], spawn: Vector2i, distance: Vector2i) -> void:
	var axis: int = distance.max_axis_index()
	for key: Key in keys:
		_set_key(key, true)
	await wait_until(func() -> bool: return (_get_player_tile(view) - spawn)[axis] >= distance[axis])
	for key: Key in keys:
		_set_key(key, false)
	await wait_until(view.miner.is_on_floor)


func _get_player_tile(view: SandboxView) -> Vector2i:
	return view.world.global_to_tile(view.miner.position + Vector2(0, -6))


func _set_key(key: Key, pressed: bool) -> void:
	var event: InputEventKey = InputEventKey.new()
	event.keycode = key
	event.physical_keycode = key
	event.pressed = pressed
	Input.parse_input_event(event)


func _save_screenshot() -> void:
	if Options.values.has("screenshot"):
		await RenderingServer.frame_post_draw
		root.get_texture().get_image().save_png(Options.get_text("screenshot"))
