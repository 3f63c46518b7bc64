extends CharacterBody2D
## A player who walks, jumps and digs.

const SPEED: float = 90.0
const JUMP_SPEED: float = 215.0
const GRAVITY: float = 620.0
const DIG_SECONDS: float = 0.12

@export var world: TerraneWorld

var keys: Dictionary  # A physical key for each of "left", "right", "jump", "down" and "dig".
var sprite: Sprite2D
## How many of each tile this player has dug, by name.
var dug_counts: Dictionary = {}

var _dig_cooldown: float = 0.0  # Seconds until the next dig.


func _physics_process(delta: float) -> void:
	_dig_cooldown -= delta
	var direction: int = int(_is_pressed("right")) - int(_is_pressed("left"))
	var current_tile: Vector2i = world.global_to_tile(global_position + Vector2(0, -6))
	var tile: TerraneTile = world.get_tile("ground", current_tile)
	if tile == null:
		return
	var swims: bool = tile.properties.get("swim", false)
	velocity = Vector2(
		direction * SPEED, minf(velocity.y + GRAVITY * delta, 50.0 if swims else 320.0)
	)
	if _is_pressed("jump") and (is_on_floor() or swims):
		velocity.y = -JUMP_SPEED
	move_and_slide()
	if direction != 0:
		sprite.flip_h = direction < 0
	sprite.frame = int(direction != 0 and Time.get_ticks_msec() % 280 < 140)

	if _is_pressed("down"):
		# Center the player over the hole, so that it falls in.
		position.x = move_toward(position.x, world.tile_to_global(current_tile).x, SPEED * delta)
		dig([current_tile + Vector2i.DOWN])
	elif _is_pressed("dig"):
		var ahead: Vector2i = current_tile + (Vector2i.LEFT if sprite.flip_h else Vector2i.RIGHT)
		dig([ahead, ahead + Vector2i.UP])


## Each change expects the current tile, so only one of two competing players succeeds.
func dig(targets: Array[Vector2i]) -> void:
	if _dig_cooldown > 0:
		return
	var changes: TerraneEdit = TerraneEdit.new()
	var names: PackedStringArray = []
	for target: Vector2i in targets:
		var tile: TerraneTile = world.get_tile("ground", target)
		if tile != null and tile.solid and not tile.properties.has("unbreakable"):
			changes.set_tile("ground", target, "air", tile.name)
			names.append(tile.name)
	if names.is_empty():
		return
	_dig_cooldown = INF
	if await world.edit(changes).finished == null:
		for tile_name: String in names:
			dug_counts[tile_name] = dug_counts.get(tile_name, 0) + 1
	_dig_cooldown = DIG_SECONDS


func _is_pressed(action: String) -> bool:
	var key: Key = keys[action]
	return Input.is_physical_key_pressed(key)
