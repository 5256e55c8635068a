# Parses each script in $Scripts, and prints as JSON what it uses: syntax that 5.1 lacks, commands with their parameters,
# types, and methods with their number of arguments.
$newTokens = 'QuestionQuestion', 'QuestionQuestionEquals', 'QuestionDot', 'QuestionLBracket', 'QuestionMark', 'AndAnd', 'OrOr', 'Clean'
$newVariables = 'IsWindows', 'IsLinux', 'IsMacOS', 'IsCoreCLR', 'PSStyle', 'PSNativeCommandUseErrorActionPreference'

$results = foreach ($script in $Scripts) {
  $tokens = $problems = $null
  $tree = [Management.Automation.Language.Parser]::ParseInput($script, [ref]$tokens, [ref]$problems)
  $uses = @{ syntax = @($problems | ForEach-Object Message); functions = @(); commands = @(); types = @(); methods = @() }
  $queue = [Collections.Queue]::new($tokens)
  while ($queue.Count) {
    $token = $queue.Dequeue()
    foreach ($nested in $token.NestedTokens) { $queue.Enqueue($nested) }
    $isNew = "$($token.Kind)" -in $newTokens -or
      ($token.Kind -eq 'Number' -and $token.Text -match '^0b|[0-9](u[ysl]?|[ysn])([kmgtp]b)?$') -or
      ("$($token.Kind)" -like '*Expandable' -and $token.Text -cmatch '(?<!`)(``)*`(e|u\{)')
    if ($isNew) { $uses.syntax += $token.Text }
  }
  foreach ($node in $tree.FindAll({ $true }, $true)) {
    switch ($node.GetType().Name) {
      'PipelineAst' { if ($node.Background) { $uses.syntax += '&' } }
      'VariableExpressionAst' { if ($node.VariablePath.UserPath -in $newVariables) { $uses.syntax += $node.Extent.Text } }
      'FunctionDefinitionAst' { $uses.functions += $node.Name }
      { $_ -in 'TypeExpressionAst', 'TypeConstraintAst' } { $uses.types += $node.TypeName.FullName }
      'InvokeMemberExpressionAst' {
        $owner = if ($node.Static) { $node.Expression.TypeName.FullName } else { '' }
        $uses.methods += "$owner.$($node.Member.Extent.Text)/$(@($node.Arguments | Where-Object { $_ }).Count)"
      }
      'CommandAst' {
        $parameters = @($node.CommandElements | Where-Object { $_.GetType().Name -eq 'CommandParameterAst' } | ForEach-Object ParameterName)
        if ($node.GetCommandName()) { $uses.commands += @{ name = $node.GetCommandName(); parameters = $parameters } }
      }
    }
  }
  $uses
}
ConvertTo-Json -InputObject @($results) -Depth 5 -Compress
