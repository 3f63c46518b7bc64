extends VBoxContainer
## Prompts for the connection options, and starts a demo.

const Options = preload("options.gd")


func _ready() -> void:
	_add_field("server", "Server")
	_add_field("seed", "Seed of the track")
	_add_button("Run", "res://demos/runner/runner.tscn").grab_focus()
	_add_field("world", "A saved sandbox world")
	_add_field("token", "An editor's token for it").secret = true
	_add_button("Dig", "res://demos/sandbox/sandbox.tscn")


func _add_field(option: String, title: String) -> LineEdit:
	var label: Label = Label.new()
	label.text = title
	add_child(label)
	var field: LineEdit = LineEdit.new()
	field.text = Options.get_text(option)
	field.text_changed.connect(func(text: String) -> void: Options.values[option] = text)
	add_child(field)
	return field


func _add_button(title: String, scene: String) -> Button:
	var button: Button = Button.new()
	button.text = title
	button.custom_minimum_size.y = 48
	button.pressed.connect(get_tree().change_scene_to_file.bind(scene))
	add_child(button)
	return button
