output "tag" {
  description = "The values for a tag block of the Auto Scaling group. The group is then created after the workload, and deleted before it."
  value       = { key = "asg-drain:workload", value = var.name, propagate_at_launch = false }
  depends_on  = [aws_lambda_invocation.workload]
}

output "owner" {
  description = "The owner that the error names when another stack or state declares a workload with the same name."
  value       = local.owner
}
