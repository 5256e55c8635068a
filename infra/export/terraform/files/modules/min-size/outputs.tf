output "min_size" {
  description = "The value for the group's min_size: the raised minimum while asg-drain replaces an instance, and otherwise var.min_size."
  value       = coalesce(one(data.aws_autoscaling_group.raised[*].min_size), var.min_size)
}
