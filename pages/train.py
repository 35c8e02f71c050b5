from hierviz.ui.shell import current_project

current_project()
