extends SceneTree
## Compiles every script. godot_project.py has made every warning an error.


func _initialize() -> void:
	print("compiled %d scripts" % _compile_scripts("res://"))
	quit()


func _compile_scripts(directory: String) -> int:
	var count: int = 0
	for subdirectory: String in DirAccess.get_directories_at(directory):
		count += _compile_scripts(directory.path_join(subdirectory))
	for file: String in DirAccess.get_files_at(directory):
		if file.ends_with(".gd"):
			var script: GDScript = load(directory.path_join(file))
			count += int(script != null and script.can_instantiate())
	return count
